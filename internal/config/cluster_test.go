package config_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/config"
)

func loadCluster(t *testing.T, section string) (config.Cluster, error) {
	loaded, err := load(t, "[clusters.orders]\n"+section)
	return loaded.Clusters["orders"], err
}

func TestClusterOfEveryKind(t *testing.T) {
	cluster, err := loadCluster(t, `
		partitions = [["http://u:p@db1:4001", "https://db2"], ["sqlite:///var/2.db"], ["raft://db3:4002"], ["zenbpm://z:8090"], ["zenbpm://z:8090"]]
		profile = "zenbpm"
		max_image_size = "1 MiB"
		gates = [{partition = 1, listen = "127.0.0.1:5001", logins = ["engine:secret"]}]`)
	require.NoError(t, err)
	assert.Len(t, cluster.Partitions, 5)
	assert.EqualValues(t, 1<<20, cluster.MaxImageSize)
}

func TestClusterMistakesAreNamedWithoutPasswords(t *testing.T) {
	const one = `partitions = [["http://a"], ["sqlite:///b"]]` + "\n"
	for section, want := range map[string]string{
		``:                                       "partitions is empty",
		`partitions = [[]]`:                      "lists no nodes",
		`partitions = [["db1:4001"]]`:            "must start with",
		`partitions = [["http://u:hunter2%@a"]]`: "not a URL",
		`partitions = [["http://u:1/hunter2@a"]]`:                              "%2F",
		`partitions = [["http://u:1?hunter2@a"]]`:                              "%3F",
		`partitions = [["http://"]]`:                                           "no host",
		`partitions = [["raft://a"]]`:                                          "no port",
		`partitions = [["sqlite://var/1.db"]]`:                                 "absolute",
		`partitions = [["sqlite:///a", "sqlite:///b"]]`:                        "more than one file",
		`partitions = [["http://a", "raft://a:1"]]`:                            "mixes",
		`partitions = [["sqlite:///a"], ["sqlite:///b/../a"]]`:                 "already partition 1",
		`partitions = [["http://a"], ["http://u:hunter2@a/"]]`:                 "already partition 1",
		one + `profile = "zen"`:                                                "unknown",
		one + `migrations = "sql"`:                                             "absolute",
		one + `stop = [""]`:                                                    "program",
		one + `gates = [{partition = 3}]`:                                      "between 1 and 2",
		one + `gates = [{partition = 2}]`:                                      "a SQLite file",
		one + `gates = [{partition = 1}]`:                                      "listen",
		one + `gates = [{partition = 1, listen = ":1"}]`:                       "logins",
		one + `gates = [{partition = 1, listen = ":1", logins = ["hunter2"]}]`: "logins",
	} {
		_, err := loadCluster(t, section)
		require.ErrorContains(t, err, want, section)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
