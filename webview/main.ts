import './no-eval';
import '@vscode/codicons/dist/codicon.css';
import './theme.css';
import { mount } from 'svelte';
import App from './App.svelte';
import { connect } from './panel.svelte';

mount(App, { target: document.body });
connect();
