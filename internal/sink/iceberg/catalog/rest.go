package catalog

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/iceberg-go"

	"github.com/weir/weir/internal/halt"
)

// settings is what a catalog's /v1/config says of its routes.
type settings struct{ namespaces, separator string }

func (c *REST) configure(ctx context.Context) (*settings, error) {
	if known := c.settings.Load(); known != nil {
		return known, nil
	}
	route := "/v1/config"
	if c.config.Name != "" {
		route += "?warehouse=" + url.QueryEscape(c.config.Name)
	}
	var reply struct {
		Defaults  map[string]string `json:"defaults"`
		Overrides map[string]string `json:"overrides"`
	}
	if err := c.call(ctx, http.MethodGet, route, nil, &reply); statusOf(err) == http.StatusNotFound || statusOf(err) == http.StatusBadRequest {
		return nil, halt.Errorf(halt.Failed, "no Iceberg catalog, or none of that name, is there: %w", err).
			Try("check sink.catalog, which ends before /v1, and sink.catalog_name")
	} else if err != nil {
		return nil, err
	}
	all := merged(map[string]string{"namespace-separator": "%1F"}, merged(reply.Defaults, reply.Overrides))
	s := &settings{strings.TrimSuffix("/v1/"+all["prefix"], "/") + "/namespaces", all["namespace-separator"]}
	c.settings.Store(s)
	return s, nil
}

func (s *settings) namespace(levels []string) string {
	escaped := make([]string, len(levels))
	for i, level := range levels {
		escaped[i] = url.PathEscape(level)
	}
	return s.namespaces + "/" + strings.Join(escaped, s.separator)
}

func (s *settings) table(name Name) string {
	levels := name.Levels()
	return s.namespace(levels[:len(levels)-1]) + "/tables/" + url.PathEscape(levels[len(levels)-1])
}

// Probe implements Catalog.
func (c *REST) Probe(ctx context.Context) error {
	_, err := c.configure(ctx)
	return err
}

// Load implements Catalog.
func (c *REST) Load(ctx context.Context, name Name) (*Table, error) {
	s, err := c.configure(ctx)
	if err != nil {
		return nil, err
	}
	t := &Table{Name: name}
	if err = c.call(ctx, http.MethodGet, s.table(name), nil, t); statusOf(err) == http.StatusNotFound {
		err = ErrNoTable
	}
	return t, err
}

// Create implements Catalog.
func (c *REST) Create(ctx context.Context, name Name, draft Draft) error {
	s, err := c.configure(ctx)
	if err != nil {
		return err
	}
	levels := name.Levels()
	namespace := levels[:len(levels)-1]
	for depth := range namespace {
		if err := c.createNamespace(ctx, s, namespace[:depth+1]); err != nil {
			return err
		}
	}
	err = c.call(ctx, http.MethodPost, s.namespace(namespace)+"/tables", createRequest{
		Name: levels[len(namespace)], Location: draft.Location, Schema: draft.Schema, Spec: draft.Spec,
		Properties: merged(draft.Properties, map[string]string{"format-version": strconv.Itoa(FormatVersion)}),
	}, nil)
	switch statusOf(err) {
	case http.StatusConflict:
		return nil
	case http.StatusBadRequest:
		return halt.Errorf(halt.Failed, "cannot create the table %s: %w", name, err).Try("check that the catalog allows a table at %s", draft.Location)
	}
	return err
}

// createNamespace looks first, since a user may have the right to make tables and not namespaces.
func (c *REST) createNamespace(ctx context.Context, s *settings, levels []string) error {
	err := c.call(ctx, http.MethodGet, s.namespace(levels), nil, nil)
	if statusOf(err) == http.StatusNotFound {
		err = c.call(ctx, http.MethodPost, s.namespaces, map[string][]string{"namespace": levels}, nil)
	}
	if statusOf(err) == http.StatusConflict {
		return nil
	}
	return err
}

type createRequest struct {
	Name       string            `json:"name"`
	Location   string            `json:"location"`
	Schema     *iceberg.Schema   `json:"schema"`
	Spec       Spec              `json:"partition-spec"`
	Properties map[string]string `json:"properties"`
}

// Commit implements Catalog.
func (c *REST) Commit(ctx context.Context, base *Table, change Change) (*Table, error) {
	s, err := c.configure(ctx)
	if err != nil {
		return nil, err
	}
	t := &Table{Name: base.Name}
	if err = c.call(ctx, http.MethodPost, s.table(base.Name), requestFor(base, change), t); statusOf(err) == http.StatusConflict {
		err = errors.Join(ErrConflict, err)
	}
	return t, err
}

// clause is a requirement or an update. The protocol gives each kind its own members.
type clause map[string]any

type commitRequest struct {
	Requirements []clause `json:"requirements"`
	Updates      []clause `json:"updates"`
}

func requestFor(base *Table, c Change) commitRequest {
	var r commitRequest
	require := func(clauses ...clause) { r.Requirements = append(r.Requirements, clauses...) }
	update := func(clauses ...clause) { r.Updates = append(r.Updates, clauses...) }
	pin := func(ref string, snapshot *int64) {
		require(clause{"type": "assert-ref-snapshot-id", "ref": ref, "snapshot-id": snapshot})
	}
	require(clause{"type": "assert-table-uuid", "uuid": base.UUID})
	if c.Schema != nil {
		require(clause{"type": "assert-current-schema-id", "current-schema-id": base.CurrentSchemaID},
			clause{"type": "assert-last-assigned-field-id", "last-assigned-field-id": base.LastColumnID})
		update(clause{"action": "add-schema", "schema": c.Schema, "last-column-id": max(base.LastColumnID, c.Schema.HighestFieldID())},
			clause{"action": "set-current-schema", "schema-id": -1}) // the one just added
	}
	if c.Snapshot != nil {
		pin(mainBranch, c.Snapshot.Parent)
		head := base.headAt(c.Snapshot.ID)
		move := clause{"action": "set-snapshot-ref", "ref-name": mainBranch, "type": head.Type, "snapshot-id": head.Snapshot}
		for key, rule := range map[string]int64{"min-snapshots-to-keep": int64(head.MinSnapshots), "max-snapshot-age-ms": head.MaxAgeMillis} {
			if rule > 0 {
				move[key] = rule
			}
		}
		update(clause{"action": "add-snapshot", "snapshot": c.Snapshot}, move)
	}
	if len(c.Properties) > 0 {
		update(clause{"action": "set-properties", "updates": c.Properties})
	}
	if len(c.Expired) > 0 {
		for _, name := range slices.Sorted(maps.Keys(base.Refs)) {
			pin(name, new(base.Refs[name].Snapshot))
		}
		update(clause{"action": "remove-snapshots", "snapshot-ids": c.Expired})
	}
	return r
}
