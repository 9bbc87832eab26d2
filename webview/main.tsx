import { render, type VNode } from 'preact';
import type { Update } from '../src/protocol';
import { post } from './host';
import { Chat } from './screens/chat';
import { History } from './screens/history';
import { Welcome } from './screens/welcome';
import { receive, useStore } from './store';

const SCREENS = { loading: () => null, welcome: Welcome, chat: Chat, history: History };

function Sidebar(): VNode {
  const Screen = SCREENS[useStore((store) => store.screen)];
  return (
    <main>
      <h1 class="unseen">Bridle</h1>
      <Screen />
      <Announcer />
    </main>
  );
}

/** Screen readers hear whole replies and prompts from here, not each token from the transcript. */
function Announcer(): VNode {
  const { text, serial } = useStore((store) => store.announcement);
  return (
    <div class="unseen" role="status">
      <span key={serial} role="img" aria-label={text} hidden={!text} />
    </div>
  );
}

window.addEventListener('message', (event: MessageEvent<Update[]>) => receive(event.data));
render(<Sidebar />, document.body);
post({ type: 'ready' });
