package zfs

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Properties are the values of a dataset, snapshot or bookmark, by name.
type Properties map[string]Property

// Property is one exact value, and where it comes from.
type Property struct {
	Value string
	// Source is "local", "received", "default", "inherited from NAME" or "-".
	Source string
}

// Local returns a property's value if it was set on this very dataset or
// snapshot, and "" if it is inherited or came with a replicated copy.
func (p Properties) Local(name string) string {
	if p[name].Source != "local" {
		return ""
	}
	return p[name].Value
}

// Number returns a numeric property, or 0 if it does not apply.
func (p Properties) Number(name string) int64 { return number(p[name].Value) }

// Get returns the named properties of those of names that exist.
func (c *Client) Get(ctx context.Context, names []string, properties ...string) (map[string]Properties, error) {
	return c.get(ctx, names, strings.Join(properties, ","))
}

// Settings returns, for each dataset that has any, the [Portable] properties
// that were set on it, in the form that sets them again.
func (c *Client) Settings(ctx context.Context, datasets []string) (map[string]map[string]string, error) {
	found, err := c.get(ctx, datasets, "-s", "local,received", "all")
	if err != nil {
		return nil, err
	}
	settings := make(map[string]map[string]string, len(found))
	for dataset, properties := range found {
		settings[dataset] = make(map[string]string)
		for name, property := range properties {
			switch {
			case !Portable(name):
			case property.Value == "0" && (name == "quota" || name == "refquota"):
				settings[dataset][name] = "none" // ZFS prints a 0 that it does not accept
			default:
				settings[dataset][name] = property.Value
			}
		}
	}
	return settings, nil
}

func (c *Client) get(ctx context.Context, names []string, selection ...string) (map[string]Properties, error) {
	text, err := c.queryNames(ctx, names, append([]string{"zfs", "get", "-Hp", "-o", "name,property,source,value"}, selection...)...)
	if err != nil {
		return nil, err
	}
	return parseProperties(text, names), nil
}

// parseProperties reads the rows about names. ZFS does not escape the tabs
// and line breaks in a user property, so any other line continues a value.
func parseProperties(text string, names []string) map[string]Properties {
	asked := setOf(names)
	found := make(map[string]Properties)
	var dataset, name string
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		if row := strings.SplitN(line, "\t", 4); len(row) == 4 && asked[row[0]] {
			dataset, name = row[0], row[1]
			if found[dataset] == nil {
				found[dataset] = make(Properties)
			}
			found[dataset][name] = Property{Source: row[2], Value: row[3]}
		} else if last, ok := found[dataset][name]; ok {
			last.Value += "\n" + line
			found[dataset][name] = last
		}
	}
	return found
}

var (
	propertyName = regexp.MustCompile(`^[a-z0-9_.:][a-z0-9_.:-]*$`)

	unportable = setOf([]string{
		// These decide where a dataset appears, and to whom.
		"mountpoint", "canmount", "overlay", "sharenfs", "sharesmb", "zoned", "jailed",
		"context", "fscontext", "defcontext", "rootcontext", "mlslabel",
		// These travel in the stream, or belong to the key.
		"volsize", "volblocksize", "version", "casesensitivity", "normalization", "utf8only",
		"encryption", "keyformat", "keylocation", "pbkdf2iters",
	})
)

// Portable reports whether a property is saved with a dataset and set again on
// its restored copy.
func Portable(name string) bool {
	return propertyName.MatchString(name) && !unportable[name] && !isOwnProperty(name) &&
		!strings.HasPrefix(name, "org.openzfs.systemd:") // read by the mount generator
}

func isOwnProperty(name string) bool {
	return propertyName.MatchString(name) && strings.HasPrefix(name, PropertyPrefix)
}

// assignments returns "name=value" for each property, in order.
func assignments(properties map[string]string) []string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		list = append(list, name+"="+properties[name])
	}
	return list
}

func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64) // "-" and "none" count as 0
	return n
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
