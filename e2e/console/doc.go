// Package console tests what an operator touches: the console in Chromium, the
// guards of the API, and the command line on a terminal.
package console
