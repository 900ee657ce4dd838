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
			provider, err := s.iam.GetOpenIDConnectProvider(ctx, &iam.GetOpenIDConnectProviderInput{OpenIDConnectProviderArn: &r.Id})
			if err != nil {
				return nil, err
			}
			return new(sighted(iamTags(provider.Tags))), nil
		}),
		Delete: func(ctx context.Context, r *pb.Resource) error {
			_, err := s.iam.DeleteOpenIDConnectProvider(ctx, &iam.DeleteOpenIDConnectProviderInput{OpenIDConnectProviderArn: &r.Id})
			return err
		},
	}
}

// usualIssuer spells an issuer, or a provider's ARN, in one way. EKS serves each under a second, dual-stack host too.
func (s *Scope) usualIssuer(issuer string) string {
	if _, url, isARN := strings.Cut(issuer, ":oidc-provider/"); isARN {
		issuer = url
	}
	return strings.Replace(strings.TrimPrefix(issuer, "https://"), "oidc-eks."+s.Region+".api.aws/", "oidc.eks."+s.Region+".amazonaws.com/", 1)
}

// ofRegionsEKS reports whether a provider trusts one of this region's clusters.
func (s *Scope) ofRegionsEKS(arn string) bool {
	return strings.HasPrefix(s.usualIssuer(arn), "oidc.eks."+s.Region+".")
}

func (s *Scope) findProviders(ctx context.Context, _ *activities.Scan) ([]*pb.Resource, error) {
	named, err := s.namedCluster(ctx)
	if err != nil {
		return nil, err
	}
	issuer := s.usualIssuer(cmp.Or(issuerOf(named.ours), s.pin(pinIssuer)))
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
		if arn := str(provider.Arn); s.usualIssuer(arn) == issuer || issuer == "" && s.ofRegionsEKS(arn) {
			candidates = append(candidates, arn)
		}
	}
	return each(ctx, candidates, func(ctx context.Context, arn string) ([]*pb.Resource, error) {
		provider, err := s.iam.GetOpenIDConnectProvider(ctx, &iam.GetOpenIDConnectProviderInput{OpenIDConnectProviderArn: &arn})
		if err != nil {
			return nil, unlessGone(err)
		}
		r, t := activities.NewResource(OIDCProviderKind, arn, lastSegment(arn)), iamTags(provider.Tags)
		if issuer != "" {
			r.Evidence = serviceSays("its URL is the cluster's issuer")
		} else if err := s.judgeOrphanedProvider(ctx, r, t, sdk.ToTime(provider.CreateDate)); err != nil || r.GetEvidence() == nil {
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
func (s *Scope) judgeOrphanedProvider(ctx context.Context, r *pb.Resource, t tags, created time.Time) error {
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
		return []string{s.usualIssuer(issuerOf(cluster))}, err
	})
	if err == nil && !slices.Contains(issuers, s.usualIssuer(r.GetId())) {
		r.Evidence = &pb.Evidence{Basis: pb.Basis_BASIS_MARK, Detail: "tagged " + mark + ", for an issuer that no cluster has"}
		r.Claim.Unanchored = s.pin(pinSince) == ""
	}
	return err
}
