// One simulated `ferryd`: the real core, and a stand-in for the daemon around it.
#pragma once

#include "gateway/core/core.h"
#include "tests/simulation/machine_room.h"

namespace ferry::sim {

class World;

class Gateway {
 public:
  enum class CrashPoint : std::uint8_t { BeforeWrite, AfterWrite, WhileSpeaking };
  // Gets nothing if the gateway was down, or went down before it answered.
  using Client = std::function<void(std::optional<ReplyBody>)>;

  Gateway(World& world, std::shared_ptr<const Config> config);

  void boot();
  void crash();
  void crashAtNextWrite(CrashPoint point, Millis downFor);
  void callOffCrash() { plannedCrash_.reset(); }
  // As with SIGSTOP: what arrives meanwhile waits.
  void freeze(Millis duration);
  void thaw();
  void jumpClock(Millis by);
  // Both of its clocks move, as if that much time had passed with no event.
  void skipTime(Millis time);
  void reconfigure(std::shared_ptr<const Config> config);

  // Does nothing while the gateway is down.
  void tell(std::function<void(Core&)> event);
  void ask(const std::string& user, RequestBody body, Client client);

  [[nodiscard]] Now now() const;
  [[nodiscard]] bool isUp() const { return core_ != nullptr; }
  [[nodiscard]] const std::string& name() const { return config_->cluster; }
  [[nodiscard]] const Core& core() const { return *core_; }
  [[nodiscard]] const Config& config() const { return *config_; }

  Disk disk;
  MachineRoom room;
  std::set<std::string> missingAccounts;
  Millis nameServiceDownUntil{};

 private:
  // Runs `step` later, unless the gateway has gone down by then.
  void later(Millis delay, std::function<void(Core&)> step);
  void scheduleTurn(Millis delay);
  void takeTurn();
  void doCleanups();
  void speak(Turn& turn, bool cutShort);
  void answer(RequestId request, ReplyBody body);
  void execute(const Order& order);
  void lookUpAccount(const std::string& user);
  void fetch(const Fetch& wanted);
  void stage(const Staging& staging);
  void collect(const Collection& collection);
  // What the peer would let this gateway read now; nothing if it cannot be asked.
  std::optional<ChunkSource> readFrom(const std::string& peer, const AttemptKey& key, Piece piece);
  void setHosts();

  World& world_;
  Timeline& timeline_;
  std::shared_ptr<const Config> config_;
  DiskArchive archive_{disk};
  std::unique_ptr<Core> core_;
  std::uint64_t life_ = 0;
  Millis clockOffset_{};
  Millis skipped_{};
  std::optional<Millis> turnAt_;
  Millis frozenUntil_{};
  std::vector<std::function<void(Core&)>> whileFrozen_;
  std::optional<std::pair<CrashPoint, Millis>> plannedCrash_;
  std::map<std::string, CacheContents> cached_;  // By origin.
  RequestId lastRequest_;
  std::map<RequestId, Client> clients_;
};

Account accountOf(const std::string& user);

}  // namespace ferry::sim
