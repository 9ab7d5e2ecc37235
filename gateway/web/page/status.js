// Starts the parts of the status page.

import { startDialog } from "./job_dialog.js";
import { list, startList } from "./job_list.js";
import { startLiveness } from "./liveness.js";
import { overview } from "./overview.js";
import { onSessionChange } from "./session.js";
import { startSignIn } from "./sign_in.js";

startLiveness();
startSignIn();
startList();
startDialog();
overview.start();
onSessionChange(() => [overview, list].forEach((feed) => feed.refresh()));
