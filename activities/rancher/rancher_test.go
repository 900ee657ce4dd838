package rancher

import (
	"testing"

	"github.com/stretchr/testify/require"

	pb "github.com/decom-project/decom/api/decom/v1"
)

func TestWhichClustersANameMeans(t *testing.T) {
	shop := &entry{id: "c-aaaaa", workspace: "fleet-default", names: []string{"shop"}}
	posing := &entry{id: "c-bbbbb", workspace: "fleet-default", names: []string{"c-aaaaa"}}
	// Neither has an id of its own.
	ours, theirs := &entry{id: "lab", workspace: "team-a", names: []string{"lab"}}, &entry{id: "lab", workspace: "team-b", names: []string{"lab"}}
	all := []*entry{posing, shop, ours, theirs}

	require.Equal(t, []*entry{shop}, meant(all, &pb.Rancher{Name: "shop"}))
	require.Equal(t, []*entry{shop}, meant(all, &pb.Rancher{Name: "c-aaaaa"}))
	require.Equal(t, []*entry{ours, theirs}, meant(all, &pb.Rancher{Name: "lab"}))
	require.Equal(t, []*entry{theirs}, meant(all, &pb.Rancher{Name: "lab", Namespace: "team-b"}))
	require.Empty(t, meant(all, &pb.Rancher{Name: "shop", Namespace: "team-b"}))
}
