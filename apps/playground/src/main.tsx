/// <reference types="vite/client" />
import { render } from "preact";
import { openLatest, openLink } from "./state/document.js";
import { followDocument } from "./state/session.js";
import { App } from "./views/app.js";
import "./styles/theme.css";
import "./styles/layout.css";
import "./styles/code.css";
import "./styles/values.css";
import "./styles/stages.css";

if (!openLink()) openLatest();
addEventListener("hashchange", openLink);
followDocument();
render(<App />, document.body);
