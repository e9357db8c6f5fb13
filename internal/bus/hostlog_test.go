package bus

import (
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"
)

func TestAPullLeftByALostConnectionIsNotTakenForAReplacedLog(t *testing.T) {
	broker, err := server.NewServer(&server.Options{DontListen: true, NoSigs: true, JetStream: true, StoreDir: t.TempDir()})
	require.NoError(t, err)
	broker.Start()
	defer broker.Shutdown()
	require.True(t, broker.ReadyForConnections(time.Minute))
	conn, err := nats.Connect("", nats.InProcessServer(broker))
	require.NoError(t, err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	require.NoError(t, err)

	stream, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: LogStream, Storage: jetstream.MemoryStorage})
	require.NoError(t, err)
	consumer, err := stream.CreateConsumer(t.Context(), jetstream.ConsumerConfig{Durable: "host", AckPolicy: jetstream.AckAllPolicy})
	require.NoError(t, err)
	last, err := js.Publish(t.Context(), LogStream, nil)
	require.NoError(t, err)
	log := &Log{bus: &Bus{js: js}, confined: &confinement{consumer: "host"}}

	// The server races its answer against the delivery to this pull, so it takes many tries to see both orders.
	const tries = 5000
	_, err = consumer.Fetch(tries+1, jetstream.FetchMaxWait(time.Hour))
	require.NoError(t, err)
	for range tries {
		require.NoError(t, log.windBack(t.Context(), last.Sequence))
	}

	require.ErrorIs(t, log.windBack(t.Context(), last.Sequence+1), errLogReplaced)
}
