package e2e_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
)

type object = map[string]any

// restCatalog is just enough of a REST catalog to lose its replies. The tagged tests use a real one.
type restCatalog struct {
	sync.Mutex
	tables map[string]object

	// intercept may answer a request itself, and call serve or not.
	intercept func(w http.ResponseWriter, request *http.Request, serve func(http.ResponseWriter))
}

func (r *rig) startCatalog() *restCatalog {
	c, routes := &restCatalog{tables: map[string]object{}}, http.NewServeMux()
	for route, handle := range map[string]func(name string, body object) (int, object){
		"GET /v1/config":                         func(string, object) (int, object) { return http.StatusOK, object{} },
		"GET /v1/namespaces/lake":                func(string, object) (int, object) { return http.StatusOK, object{} },
		"POST /v1/namespaces/lake/tables":        c.create,
		"GET /v1/namespaces/lake/tables/{name}":  c.load,
		"POST /v1/namespaces/lake/tables/{name}": c.commit,
	} {
		routes.HandleFunc(route, func(w http.ResponseWriter, request *http.Request) {
			var body object
			decoder := json.NewDecoder(request.Body)
			decoder.UseNumber()
			_ = decoder.Decode(&body) // a GET has none
			c.Lock()
			defer c.Unlock()
			status, reply := handle(request.PathValue("name"), body)
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(reply) // the client may have been killed
		})
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		c.Lock()
		intercept := c.intercept
		c.Unlock()
		if serve := func(w http.ResponseWriter) { routes.ServeHTTP(w, request) }; intercept == nil {
			serve(w)
		} else {
			intercept(w, request, serve)
		}
	}))
	r.Cleanup(server.Close)
	r.set("sink.catalog", server.URL)
	return c
}

func (c *restCatalog) setIntercept(intercept func(http.ResponseWriter, *http.Request, func(http.ResponseWriter))) {
	c.Lock()
	defer c.Unlock()
	c.intercept = intercept
}

// alter changes the catalog's tables as another engine would.
func (c *restCatalog) alter(change func(table object)) {
	c.Lock()
	defer c.Unlock()
	for _, table := range c.tables {
		change(table)
	}
}

func (c *restCatalog) load(name string, _ object) (int, object) {
	table, exists := c.tables[name]
	if !exists {
		return http.StatusNotFound, nil
	}
	return http.StatusOK, object{"metadata-location": fmt.Sprint(table["location"], "/metadata/", table["version"]), "metadata": table}
}

func (c *restCatalog) create(_ string, body object) (int, object) {
	name := body["name"].(string)
	if c.tables[name] != nil {
		return http.StatusConflict, nil
	}
	c.tables[name] = object{
		"format-version": 2, "table-uuid": rand.Text(), "location": body["location"], "properties": body["properties"], "version": rand.Text(),
		"schemas": []any{body["schema"]}, "current-schema-id": 0, "last-column-id": 100, "partition-specs": []any{body["partition-spec"]}, "snapshots": []any{},
	}
	return c.load(name, nil)
}

func (c *restCatalog) commit(name string, body object) (int, object) {
	table := c.tables[name]
	for _, item := range body["requirements"].([]any) {
		need := item.(object)
		keys := map[any][2]string{
			"assert-table-uuid": {"uuid", "table-uuid"}, "assert-ref-snapshot-id": {"snapshot-id", "current-snapshot-id"},
			"assert-current-schema-id": {"current-schema-id", "current-schema-id"}, "assert-last-assigned-field-id": {"last-assigned-field-id", "last-column-id"},
		}[need["type"]]
		if fmt.Sprint(need[keys[0]]) != fmt.Sprint(table[keys[1]]) {
			return http.StatusConflict, nil
		}
	}
	for _, item := range body["updates"].([]any) {
		switch update := item.(object); update["action"] {
		case "add-schema":
			table["schemas"], table["last-column-id"] = append(table["schemas"].([]any), update["schema"]), update["last-column-id"]
			table["current-schema-id"] = update["schema"].(object)["schema-id"]
		case "add-snapshot":
			table["snapshots"], table["last-sequence-number"] = append(table["snapshots"].([]any), update["snapshot"]), update["snapshot"].(object)["sequence-number"]
		case "set-snapshot-ref":
			table["current-snapshot-id"] = update["snapshot-id"]
		case "set-properties":
			maps.Copy(table["properties"].(object), update["updates"].(object))
		case "remove-snapshots":
			table["snapshots"] = slices.DeleteFunc(table["snapshots"].([]any), func(s any) bool {
				return slices.Contains(update["snapshot-ids"].([]any), s.(object)["snapshot-id"])
			})
		}
	}
	table["version"] = rand.Text()
	return c.load(name, nil)
}
