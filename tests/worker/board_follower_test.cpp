// Notes and loads between two workers, on a made-up clock.
#include "worker/cluster/board_follower.hpp"

#include <gmock/gmock.h>

#include <bora/error.hpp>

namespace bora::internal {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;
using testing::SizeIs;

/// The peer has tasks 10 to 29, and a clock that is hours ahead.
class BoardFollowerTest : public testing::Test {
 protected:
  BoardFollowerTest() { follower_.meet(); }

  [[nodiscard]] TimePoint peersNow() const { return now_ + 5h; }
  void post(TaskId author, const std::string& topic, std::string bytes) {
    there_->notes.post(author, topic, std::move(bytes), peersNow());
  }
  std::string nextAnswer() {
    now_ += BoardFollower::kPeriod;
    return encoded(answerFrom(*there_, decodeQuestion(encoded(follower_.ask(now_).value())), peersNow()));
  }
  /// Returns the bytes that came.
  std::size_t exchange(Duration wayBack = {}) {
    const std::string answer = nextAnswer();
    follower_.hear(answer, now_ += wayBack);
    return answer.size();
  }

  TimePoint now_{1h};
  WorkerBoard here_;
  std::optional<WorkerBoard> there_{std::in_place};
  BoardFollower follower_{here_, 1, [](TaskId task) { return task >= 10 && task < 30; }};
};

TEST_F(BoardFollowerTest, AsksNothingUntilATaskReadsAndThenOneQuestionAtATime) {
  EXPECT_FALSE(follower_.ask(now_));
  EXPECT_EQ(follower_.dueAt(), kNever);
  here_.demand.addTopic("rate");
  follower_.demandGrew();
  exchange();
  EXPECT_FALSE(follower_.ask(now_ + BoardFollower::kPeriod / 2));
  EXPECT_TRUE(follower_.ask(now_ + BoardFollower::kPeriod));
  EXPECT_FALSE(follower_.ask(now_ + 1h));
}

TEST_F(BoardFollowerTest, OnlyWhatIsReadTravelsAndOnlyOnce) {
  here_.demand.addTopic("rate");
  post(10, "rate", std::string(1'000, 'r'));
  post(10, "sketch", std::string(Board::kMaxNoteBytes, 's'));
  EXPECT_LT(exchange(), 1'100);
  EXPECT_LT(exchange(), 20);
  EXPECT_THAT(here_.notes.read("rate", now_), ElementsAre(FieldsAre(10, SizeIs(1'000), 2 * BoardFollower::kPeriod)));
  here_.demand.addTopic("sketch");
  exchange();
  EXPECT_THAT(here_.notes.read("sketch", now_), SizeIs(1));
}

TEST_F(BoardFollowerTest, ManyLargeNotesComeAFewAtATime) {
  here_.demand.addTopic("sketch");
  for (TaskId task = 10; task < 30; ++task) post(task, "sketch", std::string(Board::kMaxNoteBytes, 's'));
  for (int round = 0; round < 5; ++round) EXPECT_LT(exchange(), BoardAnswer::kMaxNoteBytes + Board::kMaxNoteBytes);
  EXPECT_THAT(here_.notes.read("sketch", now_), SizeIs(20));
}

TEST_F(BoardFollowerTest, TheCommandLineGetsEveryNoteOfTasksThatPostFasterThanItAsks) {
  there_->notes.copy(1, "sketch", "another worker's", peersNow());
  int questions = 0;
  const std::vector<Note> notes = notesOfWorker("sketch", [&](const BoardQuestion& question) {
    for (TaskId task = 29; task >= 10; --task) post(task, "sketch", std::string(Board::kMaxNoteBytes, 's'));
    ++questions;
    return decodeAnswer(encoded(answerFrom(*there_, decodeQuestion(encoded(question)), peersNow())));
  });
  ASSERT_EQ(notes.size(), 20);
  for (TaskId task = 10; const Note& note : notes) EXPECT_EQ(note.author, task++);
  EXPECT_EQ(questions, 5);

  const auto stalling = [](const BoardQuestion& /*question*/) { return BoardAnswer{.notes = {.isComplete = false}}; };
  EXPECT_THROW(notesOfWorker("sketch", stalling), Error);
}

TEST_F(BoardFollowerTest, AnAnswerThatWasHeldUpIsAsOldAsItIs) {
  here_.demand.addTopic("rate");
  here_.demand.addLoads();
  there_->loads.connect([] { return std::vector<Load>{{.component = "far", .task = 10, .tuples = 5}}; });
  exchange(1s);
  EXPECT_THAT(here_.loads.all(now_), ElementsAre(testing::Field(&Load::age, 1s)));
  post(10, "rate", "0.5");
  exchange(10s);
  EXPECT_THAT(here_.notes.read("rate", now_), ElementsAre(FieldsAre(10, "0.5", 10s + BoardFollower::kPeriod)));
  EXPECT_THAT(here_.loads.all(now_), IsEmpty());
  exchange();
  EXPECT_THAT(here_.loads.all(now_), ElementsAre(testing::Field(&Load::tuples, 5)));
}

TEST_F(BoardFollowerTest, ARestartedPeerIsHeardFromTheStart) {
  here_.demand.addTopic("rate");
  here_.notes.post(1, "rate", "own", now_);
  post(10, "rate", "dead");
  post(11, "rate", "dead");
  exchange();
  std::ignore = nextAnswer();  // which never comes

  there_.emplace();
  follower_.meet();
  post(11, "rate", "alive");
  exchange();
  EXPECT_THAT(here_.notes.read("rate", now_),
              ElementsAre(FieldsAre(1, "own", testing::_), FieldsAre(11, "alive", testing::_)));
}

TEST_F(BoardFollowerTest, WrongAnswersAreRefusedAndTheQuestionsGoOn) {
  here_.demand.addTopic("rate");
  post(10, "rate", "0.5");
  for (std::size_t size = 0; size < 20; ++size) EXPECT_THROW(follower_.hear(nextAnswer().substr(0, size), now_), Error);
  const auto refuses = [this](const std::string& answer) { EXPECT_THROW(follower_.hear(answer, now_), Error); };
  refuses(nextAnswer() + '\0');
  refuses(nextAnswer().replace(0, 1, "\x03"));
  post(1, "rate", "forged");
  refuses(nextAnswer());
  EXPECT_THAT(here_.notes.read("rate", now_), IsEmpty());

  there_->notes.forget([](TaskId author) { return author == 1; });
  const std::string answer = nextAnswer();
  follower_.hear(answer, now_);
  EXPECT_THAT(here_.notes.read("rate", now_), SizeIs(1));
  refuses(answer);
}

}  // namespace
}  // namespace bora::internal
