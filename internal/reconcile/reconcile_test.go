package reconcile_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/internal/dbimage"
	pt "github.com/synvault/synvault/internal/partition/partitiontest"
	"github.com/synvault/synvault/internal/reconcile"
	"github.com/synvault/synvault/internal/reconcile/sample"
	"github.com/synvault/synvault/pkg/events"
)

var zenBPM = reconcile.Named(config.ProfileZenBPM)

func TestHomeRoutesAsZenBPMDoes(t *testing.T) {
	for _, vector := range []struct {
		name, correlationKey string
		homes                [4]int
	}{
		{"order-paid", "order-42", [4]int{1, 2, 1, 3}},
		{"other-name", "order-42", [4]int{1, 2, 1, 3}},
		{"order-paid", "", [4]int{1, 2, 1, 5}},
		{"", "", [4]int{1, 1, 1, 1}},
		{"m", "žluťoučký", [4]int{1, 2, 1, 2}},
		{"注文", "", [4]int{1, 2, 1, 2}},
		{"m", "🙂", [4]int{1, 1, 2, 4}},
		{"m", "ab", [4]int{1, 2, 1, 1}},
		{"m", "ba", [4]int{1, 2, 1, 1}},
		{"m", " ", [4]int{1, 1, 3, 3}},
		{"m", "\xff", [4]int{1, 2, 2, 4}},
	} {
		for i, count := range []int{1, 2, 3, 5} {
			assert.Equal(t, vector.homes[i], reconcile.Home(vector.name, vector.correlationKey, count), "%+v of %d", vector, count)
		}
	}
	// 4,000 times U+10FFFF passes 2^32 once.
	long := string(slices.Repeat([]rune{0x10ffff}, 4000))
	assert.Equal(t, (4000*0x10ffff-1<<32)%7+1, reconcile.Home("m", long, 7))
}

func reconciled(t *testing.T, scripts ...string) (images []string, repairs events.Repairs) {
	for _, script := range scripts {
		images = append(images, pt.Image(t, sample.Schema+cmp.Or(script, "SELECT 1")))
	}
	repairs, err := zenBPM.Reconcile(t.Context(), images)
	require.NoError(t, err)
	return images, repairs
}

func column(t *testing.T, image, query string) (values []string) {
	require.NoError(t, dbimage.With(image, func(db dbimage.DB) (err error) {
		values, err = db.Column(t.Context(), query)
		return err
	}))
	return values
}

func TestDefinitionsReachEveryPartitionUnchanged(t *testing.T) {
	v1, v2, rules := sample.Key(0, 1), sample.Key(0, 2), sample.Key(0, 3)
	images, repairs := reconciled(t,
		sample.Process(v1, "order", 1)+sample.Process(v2, "order", 2)+sample.Decisions(rules, sample.Key(1, 1), "discount"),
		sample.Process(v1, "order", 1)+sample.Decisions(rules, sample.Key(2, 1), "discount"),
		"")
	assert.Equal(t, []events.DefinitionSync{
		{Key: v1, Type: events.DefinitionProcess, ToPartitions: []int{3}},
		{Key: v2, Type: events.DefinitionProcess, ToPartitions: []int{2, 3}},
		{Key: rules, Type: events.DefinitionDMN, ToPartitions: []int{3}},
	}, repairs.DefinitionsSynced)
	assert.Empty(t, repairs.Warnings)
	for i, decision := range []int64{sample.Key(1, 1), sample.Key(2, 1), sample.Key(1, 1)} {
		assert.Equal(t, []string{fmt.Sprint(v1, " 1 X'00FF10'"), fmt.Sprint(v2, " 2 X'00FF10'")},
			column(t, images[i], "SELECT key || ' ' || version || ' ' || quote(bpmn_checksum) FROM process_definition"))
		assert.Equal(t, []string{fmt.Sprint(decision)}, column(t, images[i], "SELECT key FROM decision_definition"))
		assert.Empty(t, column(t, images[i], `SELECT "table" FROM pragma_foreign_key_check`))
	}

	again, err := zenBPM.Reconcile(t.Context(), images)
	require.NoError(t, err)
	assert.Equal(t, events.NoRepairs(), again)
}

func TestADecisionWhoseKeyIsTakenGetsAnother(t *testing.T) {
	images, _ := reconciled(t, sample.Decisions(1, 7, "a"), sample.Decisions(2, 7, "b"))
	const decisions = "SELECT key || decision_id || dmn_resource_definition_key FROM decision_definition"
	assert.Equal(t, []string{"7a1", "8b2"}, column(t, images[0], decisions))
	assert.Equal(t, []string{"7b2", "8a1"}, column(t, images[1], decisions))
}

func TestPointersAreRebuiltOnTheirHomePartitions(t *testing.T) {
	paid := func(partition, n int, createdAt int64, correlationKey string) sample.Subscription {
		return sample.Subscription{Key: sample.Key(partition, n), CreatedAt: createdAt, Name: "order-paid", CorrelationKey: correlationKey}
	}
	old, tied, winner := paid(3, 9, 1, "order-42"), paid(1, 1, 2, "order-42"), paid(2, 1, 2, "order-42")
	odd, finished, orphan := paid(1, 2, 3, "\xff\x00'"), paid(1, 3, 3, "done"), paid(1, 4, 3, "never started")
	start := paid(3, 5, 4, "")
	images, repairs := reconciled(t,
		tied.Start()+odd.Start()+finished.Start()+finished.Complete()+old.Pointer(),
		winner.Start()+finished.Pointer(),
		old.Start()+orphan.Pointer()+start.Start()+"UPDATE message_subscription SET correlation_key = NULL WHERE correlation_key = ''")

	assert.Equal(t, 3, repairs.PointersRebuilt)
	assert.Equal(t, []events.PointerConflict{
		{Name: "order-paid", CorrelationKey: "order-42", WinnerKey: winner.Key, LoserKeys: []int64{tied.Key, old.Key}},
	}, repairs.PointerConflicts)
	row := func(s sample.Subscription) string {
		return fmt.Sprintf("%X text 1 %d %d", s.CorrelationKey, s.CreatedAt, s.Key)
	}
	for i, want := range [][]string{{row(start), row(winner)}, {row(odd)}, nil} {
		assert.Equal(t, want, column(t, images[i], `SELECT concat_ws(' ', hex(correlation_key), typeof(correlation_key), state, created_at,
			message_subscription_key) FROM message_subscription_pointer ORDER BY 1`), "partition %d", i+1)
	}
}

func TestADeployThatStraddledTheBackupIsReported(t *testing.T) {
	const startTimer = "CREATE TABLE timer AS SELECT 1 AS process_definition_key, NULL AS process_instance_key, 1 AS state"
	_, repairs := reconciled(t,
		sample.Process(1, "order", 1)+sample.Process(2, "order", 2)+sample.Process(3, "order", 3),
		sample.Process(1, "order", 1)+sample.Process(3, "order", 2)+startTimer)
	assert.Equal(t, []string{
		`process "order" has two definitions with version 2 (keys 2 and 3): deploy the one you want again`,
		`process "order": superseded definition 1 still has start timers or message subscriptions, and the newest, 3, has none`,
	}, repairs.Warnings)
}

func TestAPartitionWithoutTheTablesCannotTakeRows(t *testing.T) {
	_, err := zenBPM.Reconcile(t.Context(), []string{pt.Image(t, sample.Schema+sample.Process(1, "order", 1)), pt.Image(t, "SELECT 1")})
	assert.ErrorContains(t, err, "to partition 2: it has no such table")
}

func TestWithNoProfileImagesStayAsTheyAre(t *testing.T) {
	image := pt.Image(t, sample.Schema+sample.Subscription{Key: 1}.Start())
	before := pt.Read(t, image)
	_, err := reconcile.Named("").Reconcile(t.Context(), []string{image})
	require.NoError(t, err)
	assert.Equal(t, before, pt.Read(t, image))
}

func TestHoldsData(t *testing.T) {
	for script, want := range map[string][2]bool{
		"CREATE TABLE t (k INTEGER PRIMARY KEY AUTOINCREMENT); INSERT INTO t VALUES (1); DELETE FROM t": {false, false},
		pt.Rows(1):    {true, true},
		sample.Schema: {true, false},
		sample.Schema + sample.Process(1, "order", 1): {true, true},
		sample.Schema + sample.Decisions(1, 1, "a"):   {true, true},
		sample.Schema + sample.Subscription{}.Start(): {true, true},
	} {
		require.NoError(t, dbimage.With(pt.Image(t, script), func(db dbimage.DB) error {
			for i, profile := range []reconcile.Profile{reconcile.Named(""), zenBPM} {
				holds, err := profile.HoldsData(t.Context(), db)
				require.NoError(t, err)
				assert.Equal(t, want[i], holds, "%T: %s", profile, script)
			}
			return nil
		}))
	}
}
