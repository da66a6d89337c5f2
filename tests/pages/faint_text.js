// Each visible grey text whose contrast with what is behind it is under 4.5:1, by the formula of WCAG 2.
() => {
  const pixel = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  const paint = (colour, opacity) => {
    Object.assign(pixel, { fillStyle: colour, globalAlpha: opacity });
    pixel.fillRect(0, 0, 1, 1);
  };
  const luminance = () => {
    const linear = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = [...pixel.getImageData(0, 0, 1, 1).data].map((value) => linear(value / 255));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  };
  const isGrey = () => {
    const channels = pixel.getImageData(0, 0, 1, 1).data.slice(0, 3);
    return Math.max(...channels) - Math.min(...channels) < 80;
  };
  const contrast = (element, pseudo) => {
    const layers = [];
    for (let each = element; each; each = each.parentElement ?? each.getRootNode().host) layers.unshift(each);
    let opacity = 1;
    paint("white", 1);
    for (const style of layers.map((layer) => getComputedStyle(layer))) paint(style.backgroundColor, (opacity *= style.opacity));
    const [behind, onGrey] = [luminance(), isGrey()];
    const style = getComputedStyle(element, pseudo);
    paint(element instanceof SVGElement ? style.fill : style.color, opacity * (pseudo ? style.opacity : 1));
    if (!onGrey || !isGrey()) return Infinity;
    return (Math.max(behind, luminance()) + 0.05) / (Math.min(behind, luminance()) + 0.05);
  };
  const within = (root) => [...root.querySelectorAll("*")].flatMap((each) => [each, ...(each.shadowRoot ? within(each.shadowRoot) : [])]);
  const exempt = ":disabled, [disabled], [aria-disabled=true], [data-testid=stIconMaterial], [role=img][translate=no]";
  const faint = [];
  for (const element of within(document.body)) {
    const own = [...element.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE).map((node) => node.data);
    const text = (element.placeholder || own.join("")).trim();
    const isShown = element.checkVisibility({ visibilityProperty: true, opacityProperty: true }) && element.getBoundingClientRect().width > 1;
    if (text && isShown && !element.closest(exempt)) {
      const ratio = contrast(element, element.placeholder ? "::placeholder" : undefined);
      if (ratio < 4.5) faint.push(`${ratio.toFixed(2)} in ${element.closest("[data-testid]")?.dataset.testid}: ${text.slice(0, 40)}`);
    }
  }
  return faint;
}
