// The toolkit is deprecated upstream, so only this folder knows of it.
import { provideVSCodeDesignSystem, vsCodeButton, vsCodeTextArea } from '@vscode/webview-ui-toolkit';
import './toolkit.css';

provideVSCodeDesignSystem().register(vsCodeButton(), vsCodeTextArea());
