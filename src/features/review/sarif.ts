import type { Log, ReportingDescriptor, Result } from 'sarif';
import type { Finding, Report, Severity } from './report';
import { detailsOf, evidenceOf, groupGaps, ratingOf } from './wording';

const LEVELS: Record<Severity, Result.level> = {
  critical: 'error',
  high: 'error',
  medium: 'warning',
  low: 'note',
};

const RULES: Record<Finding['category'], [name: string, description: string]> = {
  bug: ['Bug', 'The changed code gives a wrong result or fails for some input.'],
  regression: ['Regression', 'Something that worked on the base no longer does.'],
  security: ['Security risk', 'The change lets somebody do or see what they should not.'],
  'missing-test': ['Missing test', 'New behaviour lacks a test that it needs.'],
  'failing-check': [
    'Failing check',
    'A test, lint or type check has a failure that the base does not have.',
  ],
  'weakened-test': ['Weakened test', 'A test or check catches less than it did on the base.'],
  secret: ['Committed secret', 'The branch adds a credential to the repository.'],
  configuration: [
    'Changed configuration',
    'The branch changes the policy, hooks, check commands or REVIEW.md.',
  ],
};

export function toSarif(report: Report, version: string): Log {
  const notifications = groupGaps(report.notReviewed).map(({ reason, whats, isExpected }) => ({
    level: isExpected ? ('note' as const) : ('error' as const),
    message: { text: plain(`Not reviewed: ${whats.join(', ')}. ${reason}`) },
  }));
  const executionSuccessful = ['complete', 'checks-only', 'no-changes'].includes(report.status);
  return {
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [
      {
        tool: {
          driver: {
            name: 'Bridle',
            semanticVersion: version,
            rules: Object.entries(RULES).map(ruleOf),
          },
        },
        results: report.findings.map((finding) => resultOf(finding, report.prefix)),
        invocations: [{ executionSuccessful, toolExecutionNotifications: notifications }],
        properties: { status: report.status, summary: report.summary, mergeBase: report.mergeBase },
      },
    ],
  };
}

function ruleOf([id, [name, text]]: [string, [string, string]]): ReportingDescriptor {
  return { id, shortDescription: { text: name }, fullDescription: { text }, help: { text } };
}

function resultOf(finding: Finding, prefix: string): Result {
  const { id, severity, status, category, file, line, endLine, title, proof } = finding;
  const details = [...detailsOf(finding), ...evidenceOf(finding).slice(0, 1)];
  const text = [
    `${title} (${ratingOf(finding)})`,
    ...details.map((detail) => detail.join(': ')),
  ].join('\n\n');
  const uri = (prefix + file).split('/').map(encodeURIComponent).join('/');
  return {
    ruleId: category,
    level: LEVELS[severity],
    message: { text: plain(text) },
    locations: [
      { physicalLocation: { artifactLocation: { uri }, region: { startLine: line, endLine } } },
    ],
    partialFingerprints: { primaryLocationLineHash: `${id}:1` },
    properties: { severity, status, ...(proof && { proof }) },
  };
}

/** SARIF reads `[text](target)` in a message as a link. */
function plain(text: string): string {
  return text.replaceAll('](', '] (');
}
