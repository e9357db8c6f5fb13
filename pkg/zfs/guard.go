package zfs

import (
	"slices"
	"strings"
)

// grant is what a caller has earned beyond the commands that anyone may run.
type grant struct {
	// held are the snapshots that this run has put a hold on.
	held map[string]bool
	// staging is this restore's <pool>/synvirt-restore/<id>, and placed the
	// name that it has moved its tree to.
	staging, placed string
}

// allows is the allow-list. Each command has one spelling, and whatever is
// not a known option at its known place must be a well-formed name.
func (g grant) allows(argv []string) bool {
	if len(argv) < 2 {
		return false
	}
	program, verb, args := argv[0], argv[1], argv[2:]
	if program == "zpool" {
		return verb == "get"
	}
	if program != "zfs" {
		return false
	}
	switch verb {
	case "list", "get", "holds":
		return true
	case "snapshot":
		return allowsSnapshot(args)
	case "hold", "release":
		snapshots, tagged := cut(optional(args, "-r"), HoldTag)
		return tagged && each(snapshots, isOwnSnapshot)
	case "bookmark":
		return len(args) == 2 && isOwnSnapshot(args[0]) && isOwn(args[1], "#") && DatasetOf(args[0]) == DatasetOf(args[1])
	case "destroy":
		args = optional(args, "-r")
		return len(args) == 1 && (IsOwn(args[0]) || g.stages(args[0]))
	case "send":
		return g.allowsSend(args)
	case "receive":
		args, unmounted := cut(args, "-u")
		args = optional(args, "-o", "encryption=off")
		return unmounted && len(args) == 1 && isOwnSnapshot(args[0]) && g.stages(DatasetOf(args[0]))
	case "create":
		return g.allowsCreate(args)
	case "rename":
		return len(args) == 2 && g.allowsRename(args[0], args[1])
	case "set":
		return len(args) > 0 && g.allowsSet(args[:len(args)-1], args[len(args)-1])
	case "inherit":
		return len(args) == 2 && (args[0] == "volmode" || args[0] == "mountpoint" || isOwnProperty(args[0])) && g.received(args[1])
	case "mount":
		return len(args) == 1 && g.hasPlaced(args[0])
	}
	return false
}

func allowsSnapshot(args []string) bool {
	for len(args) >= 2 && args[0] == "-o" {
		if name, _, assigns := strings.Cut(args[1], "="); !assigns || !isOwnProperty(name) {
			return false
		}
		args = args[2:]
	}
	return each(args, isOwnSnapshot)
}

func (g grant) allowsSend(args []string) bool {
	if len(args) < 2 || (args[0] != string(Compressed) && args[0] != string(Raw)) {
		return false
	}
	snapshot, base := args[len(args)-1], args[1:len(args)-1]
	incremental := len(base) == 2 && base[0] == "-i" && IsOwn(base[1]) && DatasetOf(base[1]) == DatasetOf(snapshot)
	return isOwnSnapshot(snapshot) && g.held[snapshot] && (len(base) == 0 || incremental)
}

func (g grant) allowsCreate(args []string) bool {
	args = optional(args, hidden...)
	if len(args) != 1 || !isDataset(args[0]) {
		return false
	}
	name, pool := args[0], Pool(args[0])
	return g.stages(name) || name == stagingOf(pool) || name == BackupsOf(pool)
}

// allowsRename leaves it to ZFS to refuse a name that exists, which it does
// atomically and with no option to override it.
func (g grant) allowsRename(from, to string) bool {
	if g.stages(from) {
		return isDataset(to) && !Reserved(to) && to != Pool(to) && Pool(to) == Pool(from)
	}
	return from == g.placed && g.hasPlaced(from) && g.stages(to)
}

// allowsSet lets a restored dataset mount nowhere or under its own name, and
// never be shared.
func (g grant) allowsSet(assignments []string, dataset string) bool {
	return g.received(dataset) && each(assignments, func(assignment string) bool {
		name, value, assigns := strings.Cut(assignment, "=")
		if name == "mountpoint" {
			return value == "none" || (dataset == g.placed && value == "/"+dataset)
		}
		return assigns && (Portable(name) || isOwnProperty(name))
	})
}

func (g grant) stages(name string) bool {
	return isStaged(g.staging) && isDataset(name) && Within(name, g.staging)
}

func (g grant) hasPlaced(name string) bool {
	return g.placed != "" && isDataset(name) && Within(name, g.placed)
}

func (g grant) received(name string) bool { return g.stages(name) || g.hasPlaced(name) }

func isOwnSnapshot(name string) bool { return isOwn(name, "@") }

// each reports whether there are args and all of them are ok.
func each(args []string, ok func(string) bool) bool {
	return len(args) > 0 && !slices.ContainsFunc(args, func(arg string) bool { return !ok(arg) })
}

func cut(args []string, prefix ...string) (rest []string, found bool) {
	if len(args) < len(prefix) || !slices.Equal(args[:len(prefix)], prefix) {
		return args, false
	}
	return args[len(prefix):], true
}

func optional(args []string, prefix ...string) []string {
	rest, _ := cut(args, prefix...)
	return rest
}
