package zfs

import (
	"context"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/synvault/synvault/internal/process"
	"github.com/synvault/synvault/pkg/events"
)

var testGrant = grant{
	held:    map[string]bool{"t/a b@synvirt-backup-1": true},
	staging: "t/synvirt-restore/r1",
	placed:  "t/new",
}

// In these command lines a bar parts the arguments, since names hold spaces.
var permitted = []string{
	"zfs|list|-H|t",
	"zfs|get|all|t",
	"zfs|holds|t@x",
	"zpool|get|all|t",
	"zfs|snapshot|-o|synvirt:backup-run=1|t@synvirt-backup-1|t/a b@synvirt-backup-1",
	"zfs|hold|-r|synvirt-backup|t@synvirt-backup-1",
	"zfs|release|synvirt-backup|t/-r@synvirt-backup-1",
	"zfs|bookmark|t/a b@synvirt-backup-1|t/a b#synvirt-backup-1",
	"zfs|destroy|-r|t@synvirt-backup-1",
	"zfs|destroy|t#synvirt-backup-1",
	"zfs|destroy|-r|t/synvirt-restore/r1",
	"zfs|send|-Lc|t/a b@synvirt-backup-1",
	"zfs|send|-w|-i|t/a b#synvirt-backup-0|t/a b@synvirt-backup-1",
	"zfs|receive|-u|t/synvirt-restore/r1/tree@synvirt-backup-1",
	"zfs|receive|-u|-o|encryption=off|t/synvirt-restore/r1/tree/x@synvirt-backup-1",
	"zfs|create|-o|mountpoint=none|-o|volmode=none|t/synvirt-restore",
	"zfs|create|t/Backups",
	"zfs|create|t/synvirt-restore/r1/tree",
	"zfs|rename|t/synvirt-restore/r1/tree|t/new",
	"zfs|rename|t/new|t/synvirt-restore/r1/tree",
	"zfs|set|compression=zstd|user:note=a b|t/synvirt-restore/r1/tree",
	"zfs|set|mountpoint=none|t/new/x",
	"zfs|set|mountpoint=/t/new|t/new",
	"zfs|inherit|volmode|t/new",
	"zfs|mount|t/new/x",
}

var forbidden = []string{
	"zfs", "sh|-c|true", "zpool|destroy|t", "zpool|set|comment=x|t",
	"zfs|rollback|t@synvirt-backup-1",
	"zfs|program|t|script",
	"zfs|snapshot|t@daily",
	"zfs|snapshot|-r|t@synvirt-backup-1",
	"zfs|snapshot|-o|user:note=1|t@synvirt-backup-1",
	"zfs|hold|other|t@synvirt-backup-1",
	"zfs|release|synvirt-backup|t@synvirt-backup-1|t@daily",
	"zfs|bookmark|t@synvirt-backup-1|t#daily",
	"zfs|destroy|t@synvirt-backup-1,daily",
	"zfs|destroy|t@synvirt-backup-1%",
	"zfs|destroy|t@%synvirt-backup-1",
	"zfs|destroy|t@synvirt-backup-1\n",
	"zfs|destroy|-R|t@synvirt-backup-1",
	"zfs|destroy|-R@synvirt-backup-1",
	"zfs|destroy|-r|t/synvirt-backup-1",
	"zfs|destroy|-r|t/new",
	"zfs|destroy|-r|t/synvirt-restore",
	"zfs|destroy|-r|t/synvirt-restore/r10",
	"zfs|destroy|-r|t/synvirt-restore/r1/../../data",
	"zfs|destroy|-r|t/Backups",
	"zfs|send|-Lc|t@synvirt-backup-1",
	"zfs|send|-R|t/a b@synvirt-backup-1",
	"zfs|send|-Lc|-i|t/a b@daily|t/a b@synvirt-backup-1",
	"zfs|receive|-u|-F|t/synvirt-restore/r1/tree@synvirt-backup-1",
	"zfs|receive|t/synvirt-restore/r1/tree@synvirt-backup-1",
	"zfs|receive|-u|t/new@synvirt-backup-1",
	"zfs|create|t/data", "zfs|create|t/data/Backups", "zfs|create|t/Backups/x",
	"zfs|rename|t/data|t/synvirt-restore/r1/tree",
	"zfs|rename|t/new|t/newer",
	"zfs|rename|t/new/x|t/synvirt-restore/r1/tree",
	"zfs|rename|t/synvirt-restore/r1/tree|t/Backups",
	"zfs|rename|-f|t/synvirt-restore/r1/tree|t/x",
	"zfs|set|compression=off|t/newer",
	"zfs|set|compression=off|t/data|t/new",
	"zfs|set|mountpoint=/etc|t/new",
	"zfs|set|sharenfs=on|t/new",
	"zfs|set|-u:x=1|t/new",
	"zfs|inherit|-r|volmode|t/new",
	"zfs|inherit|volmode|t",
	"zfs|mount|-a", "zfs|mount|t/synvirt-restore/r1/tree",
}

// reachesExec offers argv to a client that records what it would start.
func reachesExec(t require.TestingT, g grant, argv []string) bool {
	var started []string
	client := &Client{spawn: func(command process.Command, _ context.Context) (io.ReadCloser, error) {
		started = command.Argv
		return io.NopCloser(strings.NewReader("")), nil
	}}
	if err := client.change(context.Background(), g, argv...); err != nil {
		require.Equal(t, events.CodeSnapshotForbidden, events.CodeOf(err))
		require.Nil(t, started)
		return false
	}
	require.Equal(t, argv, started)
	return true
}

func TestGuardOnKnownCommands(t *testing.T) {
	for _, line := range permitted {
		assert.True(t, reachesExec(t, testGrant, strings.Split(line, "|")), line)
		assert.Regexp(t, oracle, line)
	}
	for _, line := range forbidden {
		assert.False(t, reachesExec(t, testGrant, strings.Split(line, "|")), line)
	}
}

func TestSendsAndRestoresNeedAGrant(t *testing.T) {
	for _, line := range permitted {
		needsGrant := strings.Contains(line, "|send|") || strings.Contains(line, "/r1") || strings.Contains(line, "t/new")
		assert.Equal(t, !needsGrant, reachesExec(t, grant{}, strings.Split(line, "|")), line)
	}
}

// oracle is the allow-list for testGrant once more, as a grammar over the whole
// command line. It shares no code with the guard.
var oracle = regexp.MustCompile(`^(?:` + strings.NewReplacer(
	" ", `\|`,
	"POOL", `[a-zA-Z][\w.: -]*`,
	"BELOW", `(?:/[\w.: -]+)*`,
	"OURS", `synvirt-backup-[\w-]+`,
	"STAGED", `t/synvirt-restore/r1(?:/[\w.: -]+)*`,
	"PLACED", `t/new(?:/[\w.: -]+)*`,
	"HELD", `t/a\x20b`,
).Replace(strings.Join([]string{
	`(?:zfs (?:list|get|holds)|zpool get)(?: (?s:.*))?`,
	`zfs snapshot(?: -o synvirt:[^|=]*=[^|]*)*(?: POOLBELOW@OURS)+`,
	`zfs (?:hold|release)(?: -r)? synvirt-backup(?: POOLBELOW@OURS)+`,
	`zfs bookmark POOLBELOW@OURS POOLBELOW#OURS`,
	`zfs destroy(?: -r)? (?:POOLBELOW[@#]OURS|STAGED)`,
	`zfs send (?:-Lc|-w)(?: -i HELD[@#]OURS)? HELD@synvirt-backup-1`,
	`zfs receive -u(?: -o encryption=off)? STAGED@OURS`,
	`zfs create(?: -o mountpoint=none -o volmode=none)? (?:STAGED|POOL/Backups|POOL/synvirt-restore)`,
	`zfs rename (?:STAGED t/[\w.:\x20-]+BELOW|t/new STAGED)`,
	`zfs set(?: [a-z0-9_.:][^|=]*=[^|]*)+ (?:STAGED|PLACED)`,
	`zfs inherit (?:volmode|mountpoint|synvirt:[^|]*) (?:STAGED|PLACED)`,
	`zfs mount PLACED`,
}, "|")) + `)$`)

var exposes = regexp.MustCompile(`^(?:mountpoint|canmount|sharenfs|sharesmb)=`)

// nearMisses changes known command lines a little, since a fault would lie
// close to what is allowed.
func nearMisses(t *rapid.T) []string {
	lines := slices.Concat(permitted, forbidden)
	word := rapid.SampledFrom(strings.Split(strings.Join(lines, "|"), "|"))
	scrap := rapid.SampledFrom([]string{",daily", "%", "@", "#", "/", "/..", "-", " ", "\n", "=", "0", "x", "\x00"})

	argv := strings.Split(rapid.SampledFrom(permitted).Draw(t, "start"), "|")
	for range rapid.IntRange(1, 3).Draw(t, "changes") {
		if len(argv) == 0 {
			break
		}
		i := len(argv) - 1 - rapid.IntRange(0, len(argv)-1).Draw(t, "from the end")
		at := len(argv[i]) - rapid.IntRange(0, len(argv[i])).Draw(t, "offset")
		switch rapid.IntRange(0, 4).Draw(t, "change") {
		case 0:
			argv[i] = word.Draw(t, "word")
		case 1:
			argv = slices.Insert(argv, i+1, word.Draw(t, "word"))
		case 2:
			argv = slices.Delete(argv, i, i+1)
		case 3:
			argv[i] = argv[i][:at] + scrap.Draw(t, "scrap") + argv[i][at:]
		case 4:
			argv[i] = argv[i][:at]
		}
	}
	return argv
}

func TestNothingOutsideTheAllowListReachesExec(t *testing.T) {
	const perCheck = 200
	passed, refused := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		for _, argv := range rapid.SliceOfN(rapid.Custom(nearMisses), perCheck, perCheck).Draw(t, "commands") {
			if !reachesExec(t, testGrant, argv) {
				refused++
				continue
			}
			passed++
			require.Regexp(t, oracle, strings.Join(argv, "|"))
			for _, arg := range argv {
				require.False(t, argv[1] == "set" && exposes.MatchString(arg) && arg != "mountpoint=none" && arg != "mountpoint=/t/new", "%q", argv)
			}
		}
	})
	assert.Greater(t, passed, refused/50, "the generator must often hit the allow-list")
	assert.Greater(t, refused, passed)
}
