package aws

import (
	"context"
	"slices"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/decom-project/decom/activities"
)

// RouteTableKind is a route table other than a VPC's main one.
const RouteTableKind = "route-table"

const routeTableType = "AWS::EC2::RouteTable"

// RouteTables is the kind for route tables.
func (s *Scope) RouteTables() activities.Kind {
	return networkPart[ec2types.RouteTable]{
		name: RouteTableKind, activity: "DeleteRouteTable", arnType: "route-table", actions: []string{"ec2:DeleteRouteTable"}, typical: 2 * time.Second,
		vpcFilters: []string{"vpc-id"}, idFilter: "route-table-id",
		describe: func(ctx context.Context, filters []ec2types.Filter) ([]ec2types.RouteTable, error) {
			return all(ctx, ec2.NewDescribeRouteTablesPaginator(s.ec2, &ec2.DescribeRouteTablesInput{Filters: filters}),
				func(page *ec2.DescribeRouteTablesOutput) []ec2types.RouteTable { return page.RouteTables })
		},
		read: func(table ec2types.RouteTable) *part {
			return &part{
				id: str(table.RouteTableId), memberType: routeTableType, vpcs: []string{str(table.VpcId)}, tags: table.Tags,
				description: notFromStack,
				builtIn:     slices.ContainsFunc(table.Associations, func(a ec2types.RouteTableAssociation) bool { return sdk.ToBool(a.Main) }),
			}
		},
		remove: func(ctx context.Context, table ec2types.RouteTable) error {
			for _, association := range table.Associations {
				_, err := s.ec2.DisassociateRouteTable(ctx, &ec2.DisassociateRouteTableInput{AssociationId: association.RouteTableAssociationId})
				if unlessGone(err) != nil {
					return err
				}
			}
			_, err := s.ec2.DeleteRouteTable(ctx, &ec2.DeleteRouteTableInput{RouteTableId: table.RouteTableId})
			return err
		},
	}.kind(s)
}
