export function discounted(cents, percent) {
  return cents - percent;
}
