package zfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/process"
)

func TestALongListOfNamesIsAnsweredWholeOrNotAtAll(t *testing.T) {
	names := make([]string, 2*queriesAtOnce*namesPerQuery+1)
	for i := range names {
		names[i] = fmt.Sprintf("t/%d@synvirt-backup-1", i)
	}
	broken, failure := "", errors.New("out of memory")
	client := &Client{spawn: func(command process.Command, _ context.Context) (io.ReadCloser, error) {
		asked := command.Argv[slices.Index(command.Argv, "--")+1:]
		if slices.Contains(asked, broken) {
			return nil, failure
		}
		return io.NopCloser(strings.NewReader(strings.Join(asked, "\ttag\tnow\n") + "\ttag\tnow\n")), nil
	}}

	tags, err := client.Holds(t.Context(), names)
	require.NoError(t, err)
	for _, name := range names {
		assert.Equal(t, []string{"tag"}, tags[name])
	}
	broken = names[len(names)-1]
	_, err = client.Holds(t.Context(), names)
	assert.ErrorIs(t, err, failure)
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
