// Package version says which build this is.
package version

import "runtime/debug"

// release is set by the linker for a packaged build.
var release string

// String returns the release, or else the version that Go recorded.
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return info.Main.Version
	}
	return release
}
