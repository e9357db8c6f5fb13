package dataset

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/zfs"
)

// Layout says which streams of a point are restored, and as what.
type Layout struct {
	// Root is the dataset to make. It must not exist.
	Root string
	// Streams gives, by index in the manifest, a name relative to Root; ""
	// is Root itself. Gaps in the tree become empty filesystems.
	Streams map[int]string
}

// member is one dataset of a restored tree.
type member struct {
	// suffix follows the root's name: it is "" or starts with a slash.
	suffix string
	// stream and chain are zero for a filesystem that only fills a gap.
	stream events.Stream
	chain  []events.Link
	// underRaw is set if the parent arrives encrypted, and so without its key.
	underRaw bool
}

func (m member) raw() bool { return m.stream.SendFlags == string(zfs.Raw) }

func (m member) pathInTree() string { return m.suffix }

// streamed returns how much zfs receive reads of the member's chain.
func (m member) streamed() (bytes int64) {
	for _, link := range m.chain {
		bytes += link.Stream.PlainBytes
	}
	return bytes
}

// members checks a layout against a plan and returns its datasets, parents first.
func (l Layout) members(plan events.Plan) ([]member, error) {
	if err := zfs.CheckName(l.Root); err != nil {
		return nil, err
	}
	if zfs.Reserved(l.Root) {
		return nil, errReserved(l.Root)
	}
	if len(l.Streams) == 0 || len(plan.Chains) != len(plan.Manifest.Streams) {
		return nil, errManifest("it has no chain for some of its streams")
	}
	tree := make(map[string]member) // by name
	for i, relative := range l.Streams {
		if i < 0 || i >= len(plan.Chains) {
			return nil, errManifest("it has no stream %d", i)
		}
		name := l.Root
		if relative != "" {
			name += "/" + relative
		}
		if err := zfs.CheckName(name); err != nil {
			return nil, err
		}
		if _, twice := tree[name]; twice {
			return nil, errManifest("two streams would both become %s", name)
		}
		if err := checkChain(plan.Manifest.Streams[i], plan.Chains[i]); err != nil {
			return nil, err
		}
		tree[name] = member{stream: plan.Manifest.Streams[i], chain: plan.Chains[i]}
	}
	for _, name := range slices.Collect(maps.Keys(tree)) {
		for name != l.Root {
			name = path.Dir(name)
			parent := tree[name]
			if parent.stream.Role == events.RoleZvol {
				return nil, errManifest("the zvol %s would have datasets beneath it", name)
			}
			tree[name] = parent
		}
	}
	var members []member
	for _, name := range slices.Sorted(maps.Keys(tree)) {
		next := tree[name]
		next.suffix, next.underRaw = strings.TrimPrefix(name, l.Root), tree[path.Dir(name)].raw()
		members = append(members, next)
	}
	return members, nil
}

// checkChain requires a full stream, then incrementals that each apply to the
// one before and were sent the same way, ending with the point's own.
func checkChain(last events.Stream, chain []events.Link) error {
	guid := ""
	for _, link := range chain {
		if link.Stream.FromGUID != guid || link.Stream.GUID == "" {
			return errManifest("%s does not follow from the stream before it", fileOf(link))
		}
		if link.Stream.SendFlags != last.SendFlags {
			return errManifest("%s was sent with other flags than the rest of its chain", fileOf(link))
		}
		guid = link.Stream.GUID
	}
	if guid == "" || guid != last.GUID {
		return errManifest("no chain leads to %s", last.File)
	}
	return nil
}

func fileOf(link events.Link) string { return string(link.RunID) + "/" + link.Stream.File }
