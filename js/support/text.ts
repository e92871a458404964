export const stripBom = (text: string): string => text.replace(/^\uFEFF/, '');
