"""Personal data: e-mail addresses and phone, card and account numbers. Names and postal addresses are not found."""

from pyhighlights_core.audit.personal_data.check import PersonalData, check_personal_data
from pyhighlights_core.audit.personal_data.search import masked

__all__ = ["PersonalData", "check_personal_data", "masked"]
