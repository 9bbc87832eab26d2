import { post } from '../host';

/** Models scale larger images down anyway, and refuse very large ones. */
const LONGEST_SIDE_PX = 1568;
const LARGEST_PNG_BYTES = 1_000_000;

/** Attaches the images among pasted or dropped files. False if there are none. */
export function attachImages(transfer: DataTransfer | null): boolean {
  const images = [...(transfer?.files ?? [])].filter((file) => file.type.startsWith('image/'));
  for (const file of images) {
    attach(file).catch(() => post({ type: 'imageFailed', name: file.name }));
  }
  return images.length > 0;
}

async function attach(file: File): Promise<void> {
  const bitmap = await createImageBitmap(file);
  const scale = Math.min(1, LONGEST_SIDE_PX / Math.max(bitmap.width, bitmap.height));
  const canvas = document.createElement('canvas');
  canvas.width = Math.ceil(bitmap.width * scale);
  canvas.height = Math.ceil(bitmap.height * scale);
  canvas.getContext('2d')?.drawImage(bitmap, 0, 0, canvas.width, canvas.height);

  const encode = (type: string): string => canvas.toDataURL(type).split(',')[1] ?? '';
  const png = encode('image/png');
  const mediaType = png.length * 0.75 > LARGEST_PNG_BYTES ? 'image/jpeg' : 'image/png';
  const data = mediaType === 'image/png' ? png : encode(mediaType);
  post({ type: 'attachImage', name: file.name, mediaType, data });
}
