package zfs

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/synvault/synvault/internal/process"
)

func TestValuesKeepTheirTabsAndLineBreaks(t *testing.T) {
	text := "t/a b\tuser:note\tlocal\tone\ttwo\n\nw\tx\ty\tz\nt/a b\tatime\tinherited from t\toff\n"
	assert.Equal(t, map[string]Properties{"t/a b": {
		"user:note": {Source: "local", Value: "one\ttwo\n\nw\tx\ty\tz"},
		"atime":     {Source: "inherited from t", Value: "off"},
	}}, parseProperties(text, []string{"t/a b"}))
}

func TestOnlyAMissingDatasetCountsAsMissing(t *testing.T) {
	for stderr, missing := range map[string]bool{
		"cannot open 't/a': dataset does not exist":                                       true,
		"cannot open 't/a': dataset does not exist\ncannot open 't/b': permission denied": false,
		"cannot open 't/does not exist': pool I/O is currently suspended":                 false,
		"": false,
		"ot exist" + strings.Repeat("\ncannot open 't/a': dataset does not exist", 99): true,
	} {
		assert.Equal(t, missing, unless(&process.Error{Stderr: stderr}, saysMissing...) == nil, stderr)
	}
}
