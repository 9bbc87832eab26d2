import * as z from 'zod';

export const lspInput = z.object({
  operation: z.enum([
    'definition',
    'references',
    'hover',
    'symbols',
    'callers',
    'callees',
    'rename',
    'actions',
  ]),
  file_path: z.string(),
  symbol: z.string().trim().optional(),
  line: z.number().min(1).multipleOf(1).optional(),
  new_name: z.string().trim().optional(),
  apply: z.string().optional(),
});

export type LspInput = z.infer<typeof lspInput>;
