package aws

import (
	"context"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/decom-project/decom/activities"
)

// NetworkACLKind is a network ACL other than a VPC's default one.
const NetworkACLKind = "network-acl"

// NetworkACLs is the kind for network ACLs. eksctl makes none, but one stops a VPC's deletion.
func (s *Scope) NetworkACLs() activities.Kind {
	return networkPart[ec2types.NetworkAcl]{
		name: NetworkACLKind, activity: "DeleteNetworkACL", arnType: "network-acl", actions: []string{"ec2:DeleteNetworkAcl"}, typical: 2 * time.Second,
		vpcFilters: []string{"vpc-id"}, idFilter: "network-acl-id",
		describe: func(ctx context.Context, filters []ec2types.Filter) ([]ec2types.NetworkAcl, error) {
			return all(ctx, ec2.NewDescribeNetworkAclsPaginator(s.ec2, &ec2.DescribeNetworkAclsInput{Filters: filters}),
				func(page *ec2.DescribeNetworkAclsOutput) []ec2types.NetworkAcl { return page.NetworkAcls })
		},
		read: func(acl ec2types.NetworkAcl) *part {
			return &part{id: str(acl.NetworkAclId), vpcs: []string{str(acl.VpcId)}, tags: acl.Tags, description: notFromStack, builtIn: sdk.ToBool(acl.IsDefault)}
		},
		remove: func(ctx context.Context, acl ec2types.NetworkAcl) error {
			// Its subnets may go only with the stack that it holds up, so they are handed to the default ACL.
			for _, association := range acl.Associations {
				if err := s.associateDefaultACL(ctx, acl.VpcId, association.NetworkAclAssociationId); err != nil {
					return err
				}
			}
			_, err := s.ec2.DeleteNetworkAcl(ctx, &ec2.DeleteNetworkAclInput{NetworkAclId: acl.NetworkAclId})
			return err
		},
	}.kind(s)
}

func (s *Scope) associateDefaultACL(ctx context.Context, vpc, association *string) error {
	out, err := s.ec2.DescribeNetworkAcls(ctx, &ec2.DescribeNetworkAclsInput{Filters: []ec2types.Filter{{Name: new("vpc-id"), Values: []string{str(vpc)}}}})
	if err != nil {
		return err
	}
	for _, acl := range out.NetworkAcls {
		if sdk.ToBool(acl.IsDefault) {
			_, err = s.ec2.ReplaceNetworkAclAssociation(ctx, &ec2.ReplaceNetworkAclAssociationInput{AssociationId: association, NetworkAclId: acl.NetworkAclId})
		}
	}
	return unlessGone(err)
}
