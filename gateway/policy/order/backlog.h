// The jobs that wait at this gateway, in buckets that one verdict serves.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "gateway/policy/order/tickets.h"
#include "schema/job.h"

namespace ferry {

struct Bucket {
  std::string cluster;  // The peer that the jobs came from, or wait at. Empty: neither.
  std::shared_ptr<const Terms> terms;
  Tickets tickets;   // Never empty.
  std::string line;  // Within its queue.

  [[nodiscard]] Ticket head() const { return tickets.first(); }
};

// A pointer to a bucket lasts until its last ticket is removed.
// A queue has a line for each kind of job that ranks differently, and a line is in ticket order.
class Backlog {
 public:
  using LineOf = std::function<std::string(const Terms&)>;

  explicit Backlog(LineOf lineOf) : lineOf_(std::move(lineOf)) {}

  // Returns terms equal to those given and shared by the whole bucket.
  std::shared_ptr<const Terms> add(const std::string& cluster,
                                   const std::shared_ptr<const Terms>& terms, Ticket ticket);
  void remove(const std::string& cluster, const Terms& terms, Ticket ticket);

  [[nodiscard]] const Bucket* find(std::string_view cluster, const Terms& terms) const;
  [[nodiscard]] bool isEmpty(std::string_view queue) const {
    const auto lines = lines_.find(queue);
    return lines == lines_.end() || lines->second.empty();
  }
  // The first bucket of each of the queue's lines whose name begins with `prefix`.
  [[nodiscard]] std::vector<const Bucket*> firsts(std::string_view queue,
                                                  std::string_view prefix = "") const;
  // The line's first bucket whose head stands behind `ticket`, or null.
  [[nodiscard]] const Bucket* after(std::string_view queue, std::string_view line,
                                    Ticket ticket) const;
  [[nodiscard]] const Bucket* withHead(std::string_view queue, std::string_view line,
                                       Ticket ticket) const;

  // For when `lineOf` may give other answers.
  void formLines();

  // The buckets made since the last call, which nobody has judged yet.
  std::vector<const Bucket*> takeNewBuckets();
  // What has happened since the last call.
  struct Traffic {
    bool grew = false;
    std::vector<Ticket> left;
  };
  Traffic takeTraffic() { return std::exchange(traffic_, {}); }

 private:
  using Key = std::pair<std::string_view, const Terms*>;  // Both point into the bucket.
  struct KeyOrder {
    bool operator()(const Key& a, const Key& b) const {
      if (a.first != b.first) return a.first < b.first;
      return a.second != b.second && *a.second < *b.second;
    }
  };

  using Line = std::map<Ticket, const Bucket*>;  // By head. Never empty.

  [[nodiscard]] const Line* findLine(std::string_view queue, std::string_view line) const;

  LineOf lineOf_;
  std::map<Key, std::unique_ptr<Bucket>, KeyOrder> buckets_;
  std::map<std::string, std::map<std::string, Line, std::less<>>, std::less<>> lines_;  // By queue.
  std::set<const Bucket*> newBuckets_;
  Traffic traffic_;
};

}  // namespace ferry
