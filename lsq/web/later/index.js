// Shows nothing itself: it hands what it is sent to the live views.
import { receive } from "../live/later.js";

export default class Later {
  update = receive;
  remove() {}
}
