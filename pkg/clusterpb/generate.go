// Package clusterpb is the gRPC contract of cluster backup and restore. To
// generate it again takes protoc, protoc-gen-go and protoc-gen-connect-go.
package clusterpb

//go:generate protoc --go_out=paths=source_relative:. --connect-go_out=paths=source_relative,package_suffix:. cluster.proto
