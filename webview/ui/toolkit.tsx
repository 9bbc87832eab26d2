import {
  provideVSCodeDesignSystem,
  vsCodeButton,
  vsCodeTextField,
} from '@vscode/webview-ui-toolkit';
import { h, type VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';

// The toolkit is archived upstream, so this is the only module that knows it.
provideVSCodeDesignSystem().register(vsCodeButton(), vsCodeTextField());

interface ButtonProps {
  label: string;
  primary?: boolean;
  onClick: () => void;
}

export function Button({ label, primary, onClick }: ButtonProps): VNode {
  const attributes = { appearance: primary ? 'primary' : 'secondary', onClick };
  return h<object>('vscode-button', attributes, label);
}

interface TextFieldProps {
  /** Its accessible name, and its placeholder. */
  label: string;
  value: string;
  takesFocus?: boolean;
  onInput: (value: string) => void;
  onEnter?: () => void;
  onEscape?: () => void;
}

export function TextField(props: TextFieldProps): VNode {
  const { label, value, takesFocus } = props;
  const ref = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (takesFocus) ref.current?.focus();
  }, [takesFocus]);

  const onInput = (): void => props.onInput(ref.current?.value ?? '');
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.isComposing) return;
    if (event.key === 'Enter') props.onEnter?.();
    if (event.key === 'Escape') props.onEscape?.();
  };
  const attributes = { ref, value, placeholder: label, onInput, onKeyDown };
  return h<object>('vscode-text-field', attributes, <span class="unseen">{label}</span>);
}
