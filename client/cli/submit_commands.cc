#include <memory>

#include "client/cli/arguments.h"
#include "client/cli/follow.h"
#include "client/cli/options.h"
#include "proto/conventions.h"

namespace ksztau::client {
namespace {

using Text = const std::string&;

struct Submission {
  v1::SubmitJobRequest request;
  bool detach = false;
};

void Submit(Session& session, const Submission& submission) {
  const v1::SubmitJobResponse response =
      session.server().Call(&Server::Stub::SubmitJob, submission.request);
  const v1::Job& job = response.job();
  if (submission.request.dry_run()) {
    const v1::Estimate& estimate = response.estimate();
    session.Print({{"spec", ToJson(job.spec())}, {"estimate", ToJson(estimate)}}, [&] {
      fmt::println("{}: {} {} in {} task{}; about {} of memory a task, and {} of disk",
                   Title(job.spec()), job.progress().total(), job.progress().unit(),
                   estimate.tasks(), estimate.tasks() == 1 ? "" : "s",
                   FormatBytes(estimate.memory_bytes()), FormatBytes(estimate.disk_bytes()));
    });
  } else if (submission.detach) {
    session.Print(ToJson(job), [&] { fmt::println("{}", job.id()); });
  } else {
    Follow(session, job.id());
  }
}

// Makes `command` submit a job. The spec that it returns lives as long as the command.
v1::JobSpec* SubmitsJob(CLI::App* command, Session& session) {
  const auto submission = std::make_shared<Submission>();
  command->add_flag("--detach", submission->detach, "Print the job's id instead of following it")
      ->group("Job");
  command
      ->add_flag_callback(
          "--dry-run", [submission] { submission->request.set_dry_run(true); },
          "Only check the request, and estimate its memory and disk")
      ->group("Job");
  command->callback([submission, &session] { Submit(session, *submission); });
  return submission->request.mutable_spec();
}

void AddSimulate(CLI::App& app, Session& session) {
  CLI::App* command = app.add_subcommand("simulate", "Make a dataset of kSZ maps with known τ");
  command->footer(
      "Examples:\n"
      "  ksztau simulate maps --preset quick --count 1000\n"
      "  ksztau simulate one --grid 1024x256x256 --count 1 --zbar 8 --alpha 0.5 --k0 1.05");
  v1::SimulateSpec* spec = SubmitsJob(command, session)->mutable_simulate();
  AddOption(command, "name", "", "The new dataset's name", [=](Text text) {
    spec->set_name(text);
  })->required();
  AddOption(command, "--preset", "quick|standard|full",
            "A grid of 128³, 256³ (the default) or 1024³ cells",
            [=](Text text) { spec->set_preset(text); });
  AddOption(command, "--count", "N", "How many maps; by default 1000",
            [=](Text text) { spec->set_count(ParseNumber<int64_t>("--count", text)); });
  AddOption(command, "--seed", "S", "By default one is drawn and recorded",
            [=](Text text) { spec->set_seed(ParseNumber<uint64_t>("--seed", text)); });
  AddOption(command, "--grid", "N|LOSxNxN", "Cells, instead of the preset's",
            [=](Text text) { *spec->mutable_grid() = ParseGrid("--grid", text); });
  AddOption(command, "--box", "MPC_H", "The box's length along the line of sight; by default 2000",
            [=](Text text) { spec->set_box_mpc_h(ParseNumber<double>("--box", text)); });
  AddOption(command, "--zbar", "Z[:Z]", "The mean redshift of reionization; by default 7:9",
            [=](Text text) { *spec->mutable_zbar() = ParseRange("--zbar", text); });
  AddOption(command, "--alpha", "A[:A]", "The slope of zreion's bias; by default 0.1:0.9",
            [=](Text text) { *spec->mutable_alpha() = ParseRange("--alpha", text); });
  AddOption(command, "--k0", "K[:K]", "The scale of that bias, in h/Mpc; by default 0.1:2",
            [=](Text text) { *spec->mutable_k0() = ParseRange("--k0", text); });
  AddOption(command, "--b0", "B", "The amplitude of that bias; by default 1/1.686",
            [=](Text text) { spec->set_b0(ParseNumber<double>("--b0", text)); });
  AddOption(command, "--geometry", "sky|paper",
            "By default sky; paper leaks τ, and is only for comparisons", [=](Text text) {
              if (text != "sky" && text != "paper")
                Reject("--geometry takes sky or paper, not {:?}", text);
              spec->set_geometry(text == "sky" ? v1::GEOMETRY_SKY : v1::GEOMETRY_PAPER);
            });
}

void AddTrain(CLI::App& app, Session& session) {
  CLI::App* command = app.add_subcommand("train", "Train a model and fit its error bar");
  command->footer(
      "Examples:\n"
      "  ksztau train mine --dataset maps\n"
      "  ksztau train baseline --dataset maps --recipe spectrum --set epochs=200");
  v1::TrainSpec* spec = SubmitsJob(command, session)->mutable_train();
  AddOption(command, "name", "", "The model's name; one that exists gets a new version",
            [=](Text text) { spec->set_name(text); })
      ->required();
  AddOption(command, "--dataset", "NAME", "The maps to learn from", [=](Text text) {
    spec->set_dataset(text);
  })->required();
  AddOption(command, "--recipe", "hybrid|spectrum",
            "A Swin transformer with summaries (the default), or band powers alone",
            [=](Text text) { spec->set_recipe(text); });
  AddOption(command, "--set", "KEY=VALUE", "Change a setting of the recipe; may be repeated",
            [=](Text text) {
              const size_t equals = text.find('=');
              if (equals == std::string::npos) Reject("--set takes KEY=VALUE, not {:?}", text);
              (*spec->mutable_settings())[text.substr(0, equals)] = text.substr(equals + 1);
            })
      ->trigger_on_parse();
  AddOption(command, "--seed", "S", "Of the split and the first weights; by default the dataset's",
            [=](Text text) { spec->set_seed(ParseNumber<uint64_t>("--seed", text)); });
}

void AddEvaluate(CLI::App& app, Session& session) {
  CLI::App* command = app.add_subcommand("evaluate", "Score a model on maps that it has not seen");
  command->footer("Examples:\n  ksztau evaluate mine\n  ksztau evaluate mine:2 --dataset fresh");
  v1::EvaluateSpec* spec = SubmitsJob(command, session)->mutable_evaluate();
  AddOption(command, "model", "", "NAME or NAME:VERSION", [=](Text text) {
    spec->set_model(text);
  })->required();
  AddOption(command, "--dataset", "NAME", "By default the model's own test split",
            [=](Text text) { spec->set_dataset(text); });
}

}  // namespace

void AddSubmitCommands(CLI::App& app, Session& session) {
  AddSimulate(app, session);
  AddTrain(app, session);
  AddEvaluate(app, session);
}

}  // namespace ksztau::client
