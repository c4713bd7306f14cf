// Starts the report. page.py joins this module and those that it imports into one script.
import { byId } from "../../worker/console/static/dom.js";
import { showCases } from "./cases.js";
import { showTotals, showTradeOff } from "./figures.js";

const backtest = JSON.parse(byId("data").textContent);
showTotals(backtest);
for (const followAddress of [showTradeOff(backtest), showCases(backtest)]) {
  followAddress();
  addEventListener("popstate", followAddress);
}
