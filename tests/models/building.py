import torch

from pyhighlights_core.models.batch import Batch
from pyhighlights_core.models.factory import ModelFactory
from pyhighlights_core.models.method import build_model
from pyhighlights_core.models.optimizer import Optimizer
from pyhighlights_core.models.settings import PUBLISHED, Settings
from pyhighlights_core.models.vocabulary import Vocabulary

WORDS = Vocabulary([f"w{number}" for number in range(48)], fold=False)
ENTRIES = [["w1", "w2", "w3"], ["w4"], ["w5", "w6"]]


def small(method, recipe="published", vocabulary=WORDS, **changes):
    torch.manual_seed(0)
    base = PUBLISHED if recipe == "published" else {}
    settings = Settings(**{**base, "recipe": recipe, "hidden_size": 6, "embedding_size": 8, **changes})
    return build_model(method, ModelFactory(settings, 3, vocabulary, knowledge=ENTRIES))


def batch_for(model, **more):
    ids = torch.randint(1, 50, (6, 10), generator=torch.Generator().manual_seed(1))
    return Batch(ids, torch.arange(6) % 3, model.settings, links=torch.eye(3).long().repeat(2, 1), **more)


def snapshot(module):
    return [weights.detach().clone() for weights in module.parameters()]


def same(first, second):
    return all(map(torch.equal, first, second))


def step(model, optimizer=None):
    optimizer = optimizer or Optimizer(model, model.settings)
    model.train().train_step(batch_for(model), optimizer)
    return optimizer


def lr_of(optimizer, part):
    own = set(part.parameters())
    (rate,) = {group.lr for group in optimizer.groups if own & set(group.params)}
    return rate
