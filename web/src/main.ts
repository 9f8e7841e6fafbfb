import { startFloorPicker } from "./floor";
import { showGrants } from "./grants";
import { Playground } from "./playground";
import { startRequestPath } from "./request_path";

new Playground();
showGrants();
startRequestPath();
startFloorPicker();
