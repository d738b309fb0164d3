// A document that is only read: search and paging keys, with nothing to cite.
import { listen } from "./desk/keys.js";
import { Reader } from "./desk/reader.js";

listen(new Reader(document.querySelector("main")).keys);
