package awsapi

import (
	"slices"
	"strconv"

	"github.com/decom-project/decom/internal/cloudsim/cloud"
)

var securityGroups = ec2Kind[*cloud.SecurityGroup]{
	set: "securityGroupInfo", idParam: "GroupId", idFilter: "group-id", notFoundCode: "InvalidGroup.NotFound",
	filters: filters[*cloud.SecurityGroup]{
		"vpc-id":                        field(vpcOf[*cloud.SecurityGroup]),
		"group-name":                    field(nameOf[*cloud.SecurityGroup]),
		"ip-permission.group-id":        peers(false),
		"egress.ip-permission.group-id": peers(true),
	},
	encode: func(_ *cloud.World, g *cloud.SecurityGroup) document {
		return join(text("groupId", g.ID), text("groupName", g.Name), text("groupDescription", g.Description),
			text("ownerId", g.Account), text("vpcId", g.VPC.ID), text("securityGroupArn", g.ARN), tagItems(g.Tags),
			permissions("ipPermissions", g.RulesOf(false)), permissions("ipPermissionsEgress", g.RulesOf(true)))
	},
}

func peerOf(rule *cloud.Rule) string {
	if rule.Peer == nil {
		return ""
	}
	return rule.Peer.ID
}

func hasPeer(rule *cloud.Rule) bool { return rule.Peer != nil }

func peers(egress bool) func(*cloud.World, *cloud.SecurityGroup) []string {
	return func(_ *cloud.World, g *cloud.SecurityGroup) []string {
		return each(only(g.RulesOf(egress), hasPeer), peerOf)
	}
}

// permissions merges the rules that share their ports, as EC2 does. A client
// that revokes a whole permission therefore takes its neighbours' rules too.
func permissions(name string, all []*cloud.Rule) document {
	var distinct []cloud.Ports
	for _, rule := range all {
		if !slices.Contains(distinct, rule.Ports) {
			distinct = append(distinct, rule.Ports)
		}
	}
	return items(name, distinct, func(ports cloud.Ports) document {
		merged := only(all, func(rule *cloud.Rule) bool { return rule.Ports == ports })
		return join(text("ipProtocol", ports.Protocol),
			when(ports != cloud.AllTraffic, number("fromPort", ports.From), number("toPort", ports.To)),
			items("groups", only(merged, hasPeer), func(rule *cloud.Rule) document {
				return text("groupId", rule.Peer.ID) + text("userId", rule.Peer.Account) + text("description", rule.Description)
			}),
			items("ipRanges", only(merged, func(rule *cloud.Rule) bool { return !hasPeer(rule) }), func(rule *cloud.Rule) document {
				return text("cidrIp", rule.CIDR) + text("description", rule.Description)
			}))
	})
}

var rules = ec2Kind[*cloud.Rule]{
	set: "securityGroupRuleSet", idParam: "SecurityGroupRuleId", idFilter: "security-group-rule-id",
	notFoundCode: "InvalidSecurityGroupRuleId.NotFound",
	filters:      filters[*cloud.Rule]{"group-id": field(func(rule *cloud.Rule) string { return rule.Group.ID })},
	encode: func(_ *cloud.World, rule *cloud.Rule) document {
		return join(ruleFields(rule), text("groupOwnerId", rule.Account), text("securityGroupRuleArn", rule.ARN), tagItems(rule.Tags),
			when(hasPeer(rule), element("referencedGroupInfo", text("groupId", peerOf(rule)), text("userId", rule.Account))))
	},
}

func ruleFields(rule *cloud.Rule) document {
	return join(text("securityGroupRuleId", rule.ID), text("groupId", rule.Group.ID), boolean("isEgress", rule.Egress),
		text("ipProtocol", rule.Protocol), number("fromPort", rule.From), number("toPort", rule.To),
		text("cidrIpv4", rule.CIDR), text("description", rule.Description))
}

// revoke removes all the rules that a request names, or none if one is missing.
func revoke(egress bool) func(*request) (document, error) {
	return func(r *request) (document, error) {
		group, err := securityGroups.one(r)
		if err != nil {
			return "", err
		}
		revoked, err := r.namedRules(group.RulesOf(egress))
		if err != nil {
			return "", err
		}
		for _, rule := range revoked {
			if err := r.world.Delete(rule); err != nil {
				return "", err
			}
		}
		return boolean("return", true) + items("revokedSecurityGroupRuleSet", revoked, func(rule *cloud.Rule) document {
			return ruleFields(rule) + text("referencedGroupId", peerOf(rule))
		}), nil
	}
}

func (r *request) namedRules(present []*cloud.Rule) ([]*cloud.Rule, error) {
	var found []*cloud.Rule
	for _, id := range r.list("SecurityGroupRuleId") {
		at := slices.Index(each(present, idOf), id)
		if at < 0 {
			return nil, cloud.Invalid(rules.notFoundCode, "The security group rule ID '%s' does not exist", id)
		}
		found = append(found, present[at])
	}
	for _, permission := range r.structures("IpPermissions") {
		ports := r.ports(permission)
		for _, other := range append(r.structures(permission+".Groups"), r.structures(permission+".IpRanges")...) {
			at := slices.IndexFunc(present, func(rule *cloud.Rule) bool {
				return rule.Ports == ports && peerOf(rule) == r.get(other+".GroupId") && rule.CIDR == r.get(other+".CidrIp")
			})
			if at < 0 {
				return nil, cloud.Invalid("InvalidPermission.NotFound", "The specified rule does not exist in this security group.")
			}
			found = append(found, present[at])
		}
	}
	if len(found) == 0 {
		return nil, cloud.Invalid("MissingParameter", "Either 'ipPermissions' or 'securityGroupRuleIds' should be provided.")
	}
	return found, nil
}

func (r *request) ports(permission string) cloud.Ports {
	protocol := r.get(permission + ".IpProtocol")
	if protocol == cloud.AllTraffic.Protocol {
		return cloud.AllTraffic
	}
	// A port that is missing or malformed reads as zero, and matches no rule.
	from, _ := strconv.Atoi(r.get(permission + ".FromPort"))
	to, _ := strconv.Atoi(r.get(permission + ".ToPort"))
	return cloud.Ports{Protocol: protocol, From: from, To: to}
}
