// The types of three.min.js, for the checks in ../../browser.
export * from "../../browser/three.js";
