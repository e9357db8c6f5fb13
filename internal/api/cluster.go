package api

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// ClusterPrefix starts the path of the routes that the cluster coordinator serves.
const ClusterPrefix = "/v1/cluster/"

// BundleType is the media type of a bundle.
const BundleType = "application/x-tar"

// ClusterRef is the input of an operation on one cluster.
type ClusterRef struct {
	Cluster string `query:"cluster" doc:"May be left out if there is only one"`
}

// ClusterRestore is the input of [RestoreCluster], beside the bundle.
type ClusterRestore struct {
	ClusterRef
	Force     bool `query:"force" doc:"Replace the data that the cluster holds"`
	DryRun    bool `query:"dry_run" doc:"Only check and report"`
	NoMigrate bool `query:"no_migrate" doc:"Load older images as they are"`
}

// ClusterResume is the input of [ResumeCluster].
type ClusterResume struct {
	ClusterRef
	Force bool `query:"force" doc:"Even if some partitions were loaded"`
}

// Bundle stands for a body that is a bundle.
type Bundle struct{}

// The routes of clusters. They are documented and called from here.
var (
	BackUpCluster   = declare[ClusterRef, Bundle]("back-up-cluster", "GET backup", "Download a cluster as a bundle")
	RestoreCluster  = declare[ClusterRestore, events.ClusterReport]("restore-cluster", "POST restore", "Restore a cluster from a bundle")
	ResumeCluster   = declare[ClusterResume, state.ClusterFlag]("resume-cluster", "POST resume", "Call off a halted restore")
	GetClusterState = declare[ClusterRef, state.ClusterFlag]("get-cluster-state", "GET state", "Say whether a cluster is being restored")
)

// Pattern returns the operation's route as an [http.ServeMux] takes it.
func (o Operation[In, Out]) Pattern() string { return o.method + " " + o.path }

// declare documents an operation that is served elsewhere.
func declare[In, Out any](id, route, summary string) Operation[In, Out] {
	method, path, _ := strings.Cut(route, " ")
	routes = append(routes, func(api huma.API, _ *app.App) {
		content := func(body reflect.Type) map[string]*huma.MediaType {
			if body == reflect.TypeFor[Bundle]() {
				return map[string]*huma.MediaType{BundleType: {}}
			}
			return map[string]*huma.MediaType{"application/json": {Schema: api.OpenAPI().Components.Schemas.Schema(body, true, "")}}
		}
		operation := &huma.Operation{
			OperationID: id, Method: method, Path: ClusterPrefix + path, Summary: summary, Tags: []string{"cluster"},
			Responses: map[string]*huma.Response{
				"200":     {Description: "OK", Content: content(reflect.TypeFor[Out]())},
				"default": {Description: "Error", Content: content(reflect.TypeFor[Problem]())},
			},
		}
		if reflect.TypeFor[In]() == reflect.TypeFor[ClusterRestore]() {
			operation.RequestBody = &huma.RequestBody{Required: true, Content: content(reflect.TypeFor[Bundle]())}
		}
		for _, field := range reflect.VisibleFields(reflect.TypeFor[In]()) {
			if name := field.Tag.Get("query"); name != "" {
				operation.Parameters = append(operation.Parameters, &huma.Param{
					Name: name, In: "query", Schema: huma.SchemaFromField(api.OpenAPI().Components.Schemas, field, ""),
				})
			}
		}
		api.OpenAPI().AddOperation(operation)
	})
	return Operation[In, Out]{method: method, path: ClusterPrefix + path}
}

// DownloadBundle calls [BackUpCluster]. The bundle is whole only if it ends in [io.EOF].
func (c *Client) DownloadBundle(ctx context.Context, in ClusterRef) (bundle io.ReadCloser, warnings []string, err error) {
	request, err := newRequest(ctx, BackUpCluster.method, BackUpCluster.path, in)
	if err != nil {
		return nil, nil, err
	}
	response, err := c.Do(request)
	if err != nil {
		return nil, nil, err
	}
	return response.Body, response.Header.Values(events.WarningHeader), nil
}

// UploadBundle calls [RestoreCluster].
func (c *Client) UploadBundle(ctx context.Context, in ClusterRestore, bundle io.Reader) (report events.ClusterReport, err error) {
	request, err := newRequest(ctx, http.MethodPost, RestoreCluster.path, in)
	if err != nil {
		return report, err
	}
	request.Body, request.GetBody, request.ContentLength = io.NopCloser(bundle), nil, -1
	request.Header.Set("Content-Type", BundleType)
	response, err := c.Do(request)
	if err != nil {
		return report, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&report)
	return report, err
}
