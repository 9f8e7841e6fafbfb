import { startFloorPicker } from "./floor";
import { Playground } from "./playground";
import { startRequestPath } from "./request_path";
import { startThemeButton } from "./theme";

startThemeButton();
new Playground();
startRequestPath();
startFloorPicker();
