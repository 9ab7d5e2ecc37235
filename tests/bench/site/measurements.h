// What is measured at the site. docs/reference/performance.md describes the methods.
#pragma once

#include "tests/bench/site/site.h"
#include "tests/bench/site/steps.h"

namespace ferry::bench {

// This has gateways of its own, so no Site may exist meanwhile.
void measureWildcards(const Plan& plan, const Steps& steps, Scores& scores);

// These two expect no backlog.
void measureSummary(Site& site, Scores& scores);
void measurePlacement(Site& site, Scores& scores);

// In ms. The processor times are means, and the others are medians.
struct ShortJobCosts {
  double originsProcessor = 0;
  double executorsProcessor = 0;
  double untilEnd = 0;
};
ShortJobCosts measureShortJobs(Site& site, Scores& scores);
void compareShortJobs(const ShortJobCosts& few, const ShortJobCosts& many, Scores& scores);

void measureFilling(Site& site, std::size_t jobs, Scores& scores);
void measureRequests(Site& site, Scores& scores);
void measureIdleCost(Site& site, Scores& scores);
void measureLookups(Site& site, Scores& scores);
void measureStatusPage(Site& site, Scores& scores);
void measureRestart(Site& site, Scores& scores);
// Ends the backlog, which measureHistory() then finds in the history.
void measureKillingAll(Site& site, Scores& scores);
void measureHistory(Site& site, Scores& scores);

// Judges how long the bystander waits during `work`, and during the short job that follows it and
// meets whatever the gateways have put off. Returns the seconds that `work` took.
double measureOthersWait(Site& site, std::string_view what, const std::function<void()>& work,
                         Scores& scores);
void measurePeakMemory(const Cluster& cluster, std::string_view when, Scores& scores);

}  // namespace ferry::bench
