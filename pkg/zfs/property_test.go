package zfs

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestValuesKeepTheirTabsAndLineBreaks(t *testing.T) {
	text := "t/a b\tuser:note\tlocal\tone\ttwo\n\nw\tx\ty\tz\nt/a b\tatime\tinherited from t\toff\n"
	assert.Equal(t, map[string]Properties{"t/a b": {
		"user:note": {Source: "local", Value: "one\ttwo\n\nw\tx\ty\tz"},
		"atime":     {Source: "inherited from t", Value: "off"},
	}}, parseProperties(text, []string{"t/a b"}))
}
