#pragma once

#include "fuzz/campaign/campaign.hpp"
#include "fuzz/cli/verbs.hpp"

namespace wavefuzz {

/// Both refuse bad options without touching a device.
CampaignSettings campaign_settings(const Options& options);
std::vector<std::string> target_names(const Options& options);

}  // namespace wavefuzz
