// Names shared with the manifest. Activation loads this file, so it imports nothing.

/** Without their `fanout.` prefix. */
export const commandIds = [
  'forceFanOut', 'arm', 'disarm', 'showStatus', 'showBoard', 'openBoard', 'newRun', 'stopAll', 'resume', 'reviewChanges',
  'undoLastLanding', 'chooseModel', 'setApiKey', 'cleanUp', 'showLog', 'tryDemo', 'showMenu', 'compose', 'addFiles',
  'chooseMode', 'choosePreset', 'startTeam', 'setUp', 'importBeads', 'exportBeads', 'openMemory',
] as const;
export type CommandId = (typeof commandIds)[number];

export const BOARD_VIEW = 'fanout.board';

export const PARTICIPANT = 'fanout.team';

export const TREE_SCHEME = 'fanout-tree';

/** The key in the workspace's state of the folder in which a turn last started. */
export const LAST_FOLDER = 'lastFolder';
