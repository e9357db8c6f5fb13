package config_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBadSchedulerAndAlertSettingsAreRefusedWithoutQuotingURLs(t *testing.T) {
	for text, reason := range map[string]string{
		"[scheduler]\nboot_grace_secs = -1":                                  "boot_grace_secs must be from 0",
		"[scheduler]\ncatchup_jitter_secs = 99999999999":                     "catchup_jitter_secs must be from 0",
		"[scheduler]\nretry_delay_secs = 0":                                  "retry_delay_secs must be from 1",
		"[[alerts.webhooks]]\nurl = 'hooks.invalid/secret'":                  "url of webhook 1",
		"[[alerts.webhooks]]\nurl = 'http://a.invalid/secret'\nformat = 'x'": "format of webhook 1",
		"[[alerts.pings]]\nurl = 'ftp://a.invalid/secret'":                   "url of ping 1",
	} {
		_, err := load(t, text)
		require.ErrorContains(t, err, reason)
		assert.NotContains(t, err.Error(), "secret")
	}
}
