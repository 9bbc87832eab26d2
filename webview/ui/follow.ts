import type { RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

const NEAR_END_PX = 12;

interface Following<Scroller> {
  ref: RefObject<Scroller | null>;
  atEnd: boolean;
  toEnd: () => void;
}

/** Keeps a scroller at its end while its only child grows, until the user scrolls away. */
export function useFollow<Scroller extends HTMLElement>(enabled = true): Following<Scroller> {
  const ref = useRef<Scroller>(null);
  const follows = useRef(true);
  const [atEnd, setAtEnd] = useState(true);
  const follow = (value: boolean): void => {
    follows.current = value;
    setAtEnd(value);
  };
  const toEnd = (): void => {
    follow(true);
    ref.current?.scrollTo({ top: ref.current.scrollHeight });
  };

  useLayoutEffect(() => {
    const scroller = ref.current;
    if (!enabled || !scroller?.firstElementChild) return;
    let lastTop = 0;
    const gap = (): number => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;
    const onScroll = (): void => {
      if (gap() <= NEAR_END_PX) follow(true);
      else if (scroller.scrollTop < lastTop) follow(false);
      lastTop = scroller.scrollTop;
    };
    const keepUp = (): void => {
      if (follows.current) scroller.scrollTop = scroller.scrollHeight;
      onScroll();
    };
    // What the user unfolds stays where it is, rather than being pushed out at the top.
    const onClick = ({ target }: MouseEvent): void => {
      if (!(target instanceof Element && target.closest('[aria-expanded="false"]'))) return;
      follow(false);
      requestAnimationFrame(onScroll);
    };
    const resizes = new ResizeObserver(keepUp);
    resizes.observe(scroller);
    resizes.observe(scroller.firstElementChild);
    scroller.addEventListener('scroll', onScroll);
    scroller.addEventListener('click', onClick, { capture: true });
    keepUp();
    return () => {
      resizes.disconnect();
      scroller.removeEventListener('scroll', onScroll);
      scroller.removeEventListener('click', onClick, { capture: true });
    };
  }, [enabled]);

  return { ref, atEnd, toEnd };
}
