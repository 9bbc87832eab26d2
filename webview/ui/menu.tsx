import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Option } from '../../src/protocol';
import { Icon } from './icon';

interface MenuProps {
  id: string;
  label: string;
  options: Option[];
  active: number;
  onPick: (option: Option) => void;
}

/** A list above the input. Focus stays on the control that opened it, which passes on its keys. */
export function Menu({ id, label, options, active, onPick }: MenuProps): VNode {
  const list = useRef<HTMLUListElement>(null);
  useLayoutEffect(() => {
    list.current?.children[active]?.scrollIntoView({ block: 'nearest' });
  }, [active]);
  return (
    <ul
      ref={list}
      id={id}
      class="menu"
      role="listbox"
      tabIndex={-1}
      aria-label={label}
      onMouseDown={(event) => event.preventDefault()}
    >
      {options.map((option, index) => (
        <li
          key={option.value}
          id={`${id}-${index}`}
          role="option"
          aria-selected={index === active}
          title={option.detail}
          onClick={() => onPick(option)}
        >
          {option.icon && <Icon name={option.icon} />}
          <span class="label">{option.label}</span>
          {option.detail && <span class="detail">{option.detail}</span>}
        </li>
      ))}
    </ul>
  );
}

interface MenuKeys extends Pick<MenuProps, 'options' | 'active' | 'onPick'> {
  onMove: (active: number) => void;
  onClose: () => void;
}

/** True if the key was one of the menu's. */
export function handleMenuKey(event: KeyboardEvent, menu: MenuKeys): boolean {
  const { options, active } = menu;
  const option = options[active];
  if (event.key === 'ArrowDown') menu.onMove((active + 1) % options.length);
  else if (event.key === 'ArrowUp') menu.onMove((active + options.length - 1) % options.length);
  else if (event.key === 'Escape') menu.onClose();
  else if (['Enter', 'Tab'].includes(event.key) && !event.shiftKey && option) menu.onPick(option);
  else return false;
  event.preventDefault();
  return true;
}
