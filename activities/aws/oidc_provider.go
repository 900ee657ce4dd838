package aws

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
)

// OIDCProviderKind is the IAM provider that trusts the cluster's service accounts.
const OIDCProviderKind = "oidc-provider"

// OIDCProviders is the kind for the cluster's OIDC provider. Roles that trust
// it are used by the cluster, not owned by it.
func (s *Scope) OIDCProviders() activities.Kind {
	return activities.Kind{
		Name: OIDCProviderKind, Activity: "DeleteOIDCProvider", Typical: time.Second,
		// Its ARN is unique to the incarnation, so a retry can be quick.
		Policy: activities.Retry(time.Second, 10*time.Second, 10),
		// It waits only for throttling.
		Patience: 15 * time.Minute,
		Needs:    s.needs("", "iam:DeleteOpenIDConnectProvider"),
		Find:     s.findProviders,
		Observe: observeEach(func(ctx context.Context, r *pb.Resource) (*activities.Sighting, error) {
			_, err := s.iam.GetOpenIDConnectProvider(ctx, &iam.GetOpenIDConnectProviderInput{OpenIDConnectProviderArn: &r.Id})
			return &activities.Sighting{}, err
		}),
		Delete: func(ctx context.Context, r *pb.Resource) error {
			_, err := s.iam.DeleteOpenIDConnectProvider(ctx, &iam.DeleteOpenIDConnectProviderInput{OpenIDConnectProviderArn: &r.Id})
			return err
		},
	}
}

func (s *Scope) findProviders(ctx context.Context, _ *activities.Scan) ([]*pb.Resource, error) {
	named, err := s.namedCluster(ctx)
	if err != nil {
		return nil, err
	}
	issuer := strings.TrimPrefix(cmp.Or(issuerOf(named.ours), s.pin(pinIssuer)), "https://")
	if issuer == "" && (named.ours != nil || named.namesake != nil) {
		return nil, nil
	}
	listed, err := shared(ctx, s, "OIDC providers", func(ctx context.Context) ([]iamtypes.OpenIDConnectProviderListEntry, error) {
		out, err := s.iam.ListOpenIDConnectProviders(ctx, nil)
		if err != nil {
			return nil, err
		}
		return out.OpenIDConnectProviderList, nil
	})
	if err != nil {
		return nil, err
	}
	var candidates []string
	for _, provider := range listed {
		_, url, _ := strings.Cut(str(provider.Arn), ":oidc-provider/")
		if url == issuer || issuer == "" && strings.HasPrefix(url, "oidc.eks."+s.Region+".") {
			candidates = append(candidates, str(provider.Arn))
		}
	}
	return each(ctx, candidates, func(ctx context.Context, arn string) ([]*pb.Resource, error) {
		provider, err := s.iam.GetOpenIDConnectProvider(ctx, &iam.GetOpenIDConnectProviderInput{OpenIDConnectProviderArn: &arn})
		if err != nil {
			return nil, unlessGone(err)
		}
		_, url, _ := strings.Cut(arn, ":oidc-provider/")
		r, t := activities.NewResource(OIDCProviderKind, arn, lastSegment(url)), iamTags(provider.Tags)
		if issuer != "" {
			r.Evidence = serviceSays("its URL is the cluster's issuer")
		} else if err := s.judgeOrphanedProvider(ctx, r, url, t, sdk.ToTime(provider.CreateDate)); err != nil || r.GetEvidence() == nil {
			return nil, err
		}
		if _, rival := s.marks(t); rival != "" {
			r.Evidence, r.Claim.Unanchored, r.Description = nil, false, "the cluster's issuer, but tagged "+rival
		}
		s.honourProtectTag(r, t)
		return []*pb.Resource{r}, nil
	})
}

// judgeOrphanedProvider is for a cluster that went before its issuer could be read.
func (s *Scope) judgeOrphanedProvider(ctx context.Context, r *pb.Resource, url string, t tags, created time.Time) error {
	mark := tagWithValue(t, eksctlClusterTags, s.cluster)
	if mark == "" || created.Before(s.since().Truncate(time.Second)) {
		return nil
	}
	names, err := s.listClusters(ctx)
	if err != nil {
		return err
	}
	issuers, err := each(ctx, names, func(ctx context.Context, name string) ([]string, error) {
		cluster, err := s.describeCluster(ctx, name)
		return []string{issuerOf(cluster)}, err
	})
	if err == nil && !slices.Contains(issuers, "https://"+url) {
		r.Evidence = &pb.Evidence{Basis: pb.Basis_BASIS_MARK, Detail: "tagged " + mark + ", for an issuer that no cluster has"}
		r.Claim.Unanchored = s.pin(pinSince) == ""
	}
	return err
}
