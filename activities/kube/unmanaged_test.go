package kube

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
)

func TestTheVolumesOfOtherDriversAreNamed(t *testing.T) {
	volumes := Volumes{"vol-1": {Driver: "ebs.csi.aws.com"}, "vol-2": {}, "fs-1": {Driver: "fsx.csi.aws.com"}}
	for n := range 22 {
		volumes[fmt.Sprintf("fs-2::fsap-%02d", n)] = Volume{Driver: "efs.csi.aws.com"}
	}
	notes := volumes.others([]string{"ebs.csi.aws.com"})
	require.Len(t, notes, 2)
	assert.Regexp(t, `^the volumes of efs.csi.aws.com, .*: fs-2::fsap-00, .* fs-2::fsap-19 and 2 more$`, notes[0])
	assert.Equal(t, "the volumes of fsx.csi.aws.com, which decom neither deletes nor saves: fs-1", notes[1])
}

func TestConfigConnectorsResourcesAreListedAndItsSettingsAreNot(t *testing.T) {
	const sql, core = "sql.cnrm.cloud.google.com", "core.cnrm.cloud.google.com"
	group := func(name string) string {
		return fmt.Sprintf(`{"name":%q,"versions":[{"groupVersion":"%[1]s/v1","version":"v1"}]}`, name)
	}
	replies := map[string]string{
		"/api":                                   `{}`,
		"/apis":                                  `{"groups":[` + group(sql) + "," + group(core) + `]}`,
		"/apis/" + sql + "/v1":                   `{"resources":[{"name":"sqlinstances","kind":"SQLInstance","verbs":["list"],"categories":["gcp"]}]}`,
		"/apis/" + core + "/v1":                  `{"resources":[{"name":"configconnectors","kind":"ConfigConnector","verbs":["list"]}]}`,
		"/apis/" + core + "/v1/configconnectors": `{"kind":"ConfigConnectorList","items":[{"metadata":{"name":"settings"}}]}`,
		"/apis/" + sql + "/v1/sqlinstances": `{"kind":"SQLInstanceList","items":[
			{"metadata":{"namespace":"store","name":"orders"},"status":{"selfLink":"projects/acme/instances/orders"}},
			{"metadata":{"namespace":"store","name":"pending"}}]}`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, replies[r.URL.Path])
	}))
	t.Cleanup(server.Close)
	c := NewCluster(func(context.Context) (*rest.Config, error) { return &rest.Config{Host: server.URL}, nil }, nil, true)
	api, err := c.connect(t.Context())
	require.NoError(t, err)
	found, err := c.findOperated(t.Context(), api)
	require.NoError(t, err)
	require.Len(t, found, 2)
	assert.Equal(t, "projects/acme/instances/orders", found[0].GetId())
	assert.Equal(t, "sqlinstances."+sql+"/store/pending", found[1].GetId())
}
