// Package location turns the path or URL of a repository, or of staging, into
// an open store.
package location

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/synvault/synvault/pkg/events"
)

const (
	forms       = "an absolute path, nfs://server/export, s3://bucket/prefix, zfs://pool or peer://host/pool"
	lengthLimit = 2048
)

// Location is where a store keeps its objects. It never holds a secret.
type Location struct {
	Kind events.RepositoryKind
	// Host is set for a peer.
	Host events.Host
	// Name is the NFS server, the bucket or the pool.
	Name string
	// Path is the directory, the export, the prefix in the bucket, or the one
	// folder among a pool's backups that is meant.
	Path string

	// query holds the options, encoded so that locations compare with ==.
	query string
}

var (
	poolName   = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_.:-]*$`)
	bucketName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{1,253}[A-Za-z0-9]$`)
	serverName = regexp.MustCompile(`^([A-Za-z0-9][A-Za-z0-9_.-]*|\[[0-9A-Fa-f:.]+\])(:[0-9]{1,5})?$`)
	nfsVersion = regexp.MustCompile(`^(3|4|4\.[0-2])$`)

	errCredentials = errors.New("it must not hold a user name or key: for S3, set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
)

// Parse reads a location. Its errors never quote a URL, which may hold a key.
func Parse(text string) (Location, error) {
	l, err := parse(text)
	if err != nil {
		return Location{}, events.Errorf(events.CodeInvalid, "bad location: %w", err)
	}
	return l, nil
}

func parse(text string) (Location, error) {
	if len(text) > lengthLimit || !printable(text) {
		return Location{}, fmt.Errorf("it must be printable text of at most %d bytes", lengthLimit)
	}
	if path.IsAbs(text) {
		return Location{Kind: events.RepositoryDirectory, Path: path.Clean(text)}, nil
	}
	scheme, rest, isURL := strings.Cut(text, "://")
	if !isURL {
		return Location{}, errors.New("write " + forms)
	}
	// Not url.Parse: a secret key may hold a slash, and a pool's name a colon.
	if strings.Contains(rest, "@") {
		return Location{}, errCredentials
	}
	rest, query, _ := strings.Cut(rest, "?")
	name, escaped, _ := strings.Cut(rest, "/")
	folder, pathErr := url.PathUnescape(escaped)
	options, queryErr := url.ParseQuery(query)
	if pathErr != nil || queryErr != nil || !printable(folder) || slices.Contains(strings.Split(folder, "/"), "..") {
		return Location{}, errors.New(`the URL is malformed: write %25 for "%", join options with "&", and use no ".."`)
	}
	l := Location{Kind: events.RepositoryKind(strings.ToLower(scheme)), Name: name, Path: path.Clean("/" + folder)[1:]}
	switch l.Kind {
	case events.RepositoryS3:
		return l.parseS3(options)
	case events.RepositoryNFS:
		return l.parseNFS(options)
	case events.RepositoryZFS, events.RepositoryPeer:
		return l.parsePool(options)
	default:
		return Location{}, errors.New("write " + forms)
	}
}

func (l Location) parseS3(options url.Values) (Location, error) {
	if !bucketName.MatchString(l.Name) {
		return Location{}, errors.New("write s3://bucket/prefix, and name any other server than AWS with ?endpoint=URL")
	}
	if err := onlyOptions(options, "endpoint", "region", "path_style"); err != nil {
		return Location{}, err
	}
	if options.Has("endpoint") {
		endpoint, err := url.Parse(options.Get("endpoint"))
		switch {
		case err == nil && endpoint.User != nil:
			return Location{}, errCredentials
		case err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || !serverName.MatchString(endpoint.Host) || endpoint.RawQuery+endpoint.Fragment != "":
			return Location{}, errors.New("the endpoint must be a URL such as https://s3.example.com:9000")
		}
		options.Set("endpoint", strings.TrimRight(endpoint.String(), "/"))
	}
	if options.Has("region") && !events.IsToken(options.Get("region")) {
		return Location{}, errors.New("the region must be a name such as eu-west-1")
	}
	if style := options.Get("path_style"); options.Has("path_style") && style != "true" && style != "false" {
		return Location{}, errors.New("path_style must be true or false")
	}
	return l.with(options), nil
}

func (l Location) parseNFS(options url.Values) (Location, error) {
	// People who know mount(8) write server:/export.
	l.Name, l.Path = strings.TrimSuffix(l.Name, ":"), "/"+l.Path
	if !serverName.MatchString(l.Name) {
		return Location{}, errors.New("write nfs://server/export")
	}
	if options.Has("vers") && !nfsVersion.MatchString(options.Get("vers")) {
		return Location{}, errors.New("vers must be 3, 4, 4.0, 4.1 or 4.2")
	}
	return l.with(options), onlyOptions(options, "vers")
}

func (l Location) parsePool(options url.Values) (Location, error) {
	form := "zfs://pool"
	if l.Kind == events.RepositoryPeer {
		form, l.Host = "peer://host/pool", events.Host(l.Name)
		l.Name, l.Path, _ = strings.Cut(l.Path, "/")
		if !l.Host.Valid() {
			return Location{}, errors.New("write peer://host/pool, with the host's name as `synvault host list` shows it")
		}
	}
	if !poolName.MatchString(l.Name) || l.Path != "" && !events.IsToken(l.Path) || len(options) > 0 {
		return Location{}, fmt.Errorf("write %s; to use a dataset of your own, give the path where it is mounted", form)
	}
	return l, nil
}

func onlyOptions(options url.Values, known ...string) error {
	for name, values := range options {
		if !slices.Contains(known, name) || len(values) > 1 {
			return fmt.Errorf("it takes only these options, once each: %s", strings.Join(known, ", "))
		}
	}
	return nil
}

func printable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

// readable undoes the escapes that an endpoint does not need.
var readable = strings.NewReplacer("%3A", ":", "%2F", "/")

func (l Location) with(options url.Values) Location {
	l.query = readable.Replace(options.Encode())
	return l
}

func (l Location) options() url.Values {
	options, _ := url.ParseQuery(l.query) // with wrote it
	return options
}

// String returns the one way of writing the location.
func (l Location) String() string {
	if l.Kind == events.RepositoryDirectory {
		return l.Path
	}
	escaped := strings.ReplaceAll((&url.URL{Path: l.Path}).EscapedPath(), "@", "%40")
	text := string(l.Kind) + "://" + path.Join(string(l.Host), l.Name, escaped)
	if l.query != "" {
		text += "?" + l.query
	}
	return text
}
