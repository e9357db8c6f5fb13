package s3store

import (
	"context"
	"net"
	"net/http"
	"time"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
)

const (
	dialLimit = 10 * time.Second
	// silenceLimit ends a request on which no byte moves either way.
	silenceLimit = 2 * time.Minute
)

func newHTTPClient() *awshttp.BuildableClient {
	dialer := net.Dialer{Timeout: dialLimit}
	return awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
		t.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dialer.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return watchedConn{conn}, nil
		}
	})
}

// watchedConn fails after a long silence, however long its transfer takes.
type watchedConn struct{ net.Conn }

func (c watchedConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(silenceLimit)) // fails only if Read will
	return c.Conn.Read(p)
}

func (c watchedConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(silenceLimit)) // fails only if Write will
	return c.Conn.Write(p)
}
